// Restores ENet's order between two data channels that have none.

/** @import {Message} from "./framing.js" */

const MOST_HELD = 256;
const MOST_HELD_BYTES = 1 << 20;

/** Places a sequenced message among the others of its channel. Both counters wrap at 16 bits. */
export class Position {
  /** Reliable messages before it. */
  after = 0;
  /** Its number since the last of those. */
  sequence = 0;

  passReliable() {
    this.after = (this.after + 1) & 0xffff;
    this.sequence = 0;
  }

  passSequenced() {
    this.sequence = (this.sequence + 1) & 0xffff;
  }
}

export class Ordering {
  /** Of the newest delivery, by channel. */
  #positions;
  /**
   * Sequenced messages that overtook a reliable one, oldest first.
   * @type {{message: Message, after: number, sequence: number}[]}
   */
  #held = [];
  #heldBytes = 0;

  /** @param {number} channels */
  constructor(channels) {
    this.#positions = Array.from({ length: channels }, () => new Position());
  }

  /** Returns the message, and whatever was waiting for it. @param {Message} message */
  reliable(message) {
    this.#positions[message.channel].passReliable();
    this.#heldBytes = 0;
    return [message, ...this.#held.splice(0).flatMap((held) => this.sequenced(held.message, held.after, held.sequence))];
  }

  /**
   * Returns the message unless it is stale or early.
   * @param {Message} message @param {number} after @param {number} sequence
   * @returns {Message[]}
   */
  sequenced(message, after, sequence) {
    const newest = this.#positions[message.channel];
    if (after === newest.after && isAhead(sequence, newest.sequence)) {
      newest.sequence = sequence;
      return [message];
    }
    if (isAhead(after, newest.after)) {
      this.#held.push({ message, after, sequence });
      this.#heldBytes += message.data.length;
      while (this.#held.length > MOST_HELD || (this.#held.length > 1 && this.#heldBytes > MOST_HELD_BYTES)) {
        this.#heldBytes -= this.#held[0].message.data.length;
        this.#held.shift();
      }
    }
    return [];
  }
}

/** @param {number} a @param {number} b */
function isAhead(a, b) {
  return (a - b) << 16 > 0;
}
