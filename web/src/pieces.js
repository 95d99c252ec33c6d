// Puts large messages back together, within a limit.

import { concat, ProtocolError } from "./records.js";

/** @import {Bytes} from "./records.js" */

const SLOTS = 8;

/** Joins the pieces of a reliable message, which arrive in order. */
export class Joiner {
  #limit;
  #buffer = new Uint8Array();
  #length = 0;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  /** @param {Bytes} piece */
  add(piece) {
    const length = this.#length + piece.length;
    checkSize(length, this.#limit);
    if (length > this.#buffer.length) {
      const larger = new Uint8Array(Math.min(Math.max(length, 2 * this.#buffer.length), this.#limit));
      larger.set(this.#buffer);
      this.#buffer = larger;
    }
    this.#buffer.set(piece, this.#length);
    this.#length = length;
  }

  take() {
    const whole = this.#buffer.slice(0, this.#length);
    this.#buffer = new Uint8Array();
    this.#length = 0;
    return whole;
  }
}

/** Collects the fragments of unreliable messages, which may be lost, repeated or out of order. */
export class Reassembly {
  #limit;
  /** @type {({id: number, count: number, bytes: number, parts: Map<number, Bytes>} | undefined)[]} */
  #slots = new Array(SLOTS);

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  /**
   * Returns the whole once this part completes it.
   * @param {number} id @param {number} index @param {number} count @param {Bytes} part
   */
  add(id, index, count, part) {
    if (index >= count) throw new ProtocolError(`a fragment is number ${index} of ${count}`);
    let slot = this.#slots[id % SLOTS];
    if (slot?.id !== id || slot.count !== count) slot = this.#slots[id % SLOTS] = { id, count, bytes: 0, parts: new Map() };
    const { parts } = slot;
    if (parts.has(index)) return undefined;
    checkSize((slot.bytes += part.length), this.#limit);
    parts.set(index, part.slice());
    if (parts.size < count) return undefined;
    this.#slots[id % SLOTS] = undefined;
    return concat([...parts].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
  }
}

/** @param {number} size @param {number} limit */
export function checkSize(size, limit) {
  if (size > limit) throw new ProtocolError("a message is larger than maxMessageBytes");
}
