// Carries messages on the two lanes of a path.

import { laneOf } from "./framing.js";

/** @import {Delivery, Framing, Message, Packet} from "./framing.js" */
/** @import {Lane} from "./records.js" */
/** @import {CloseCode} from "./errors.js" */
/** @typedef {{data: number, reason: string, code: CloseCode, failed: boolean}} Ending */
/** @typedef {"webrtc" | "websocket"} Transport */
/** @typedef {EventTarget & {readyState: string, bufferedAmount: number, send(packet: import("./records.js").Bytes): void}} Channel */
/**
 * A way to the relay.
 * @typedef {object} Path
 * @property {Transport} transport
 * @property {Record<Lane, Channel>} lanes
 * @property {(reason: string, code: CloseCode) => void} onlost
 * @property {() => void} close
 */
/**
 * What a Connection runs on. It reports messages, and then one ending.
 * @typedef {object} Link
 * @property {(message: Message) => void} onmessage
 * @property {(ending: Ending) => void} onend
 * @property {boolean} writable
 * @property {number} bufferedAmount
 * @property {number} bytesReceived
 * @property {(size: number, delivery: Delivery) => boolean} hasRoom
 * @property {(data: Uint8Array, channel: number, delivery: Delivery) => boolean} send does not check for room
 * @property {(id: bigint, divisor: number) => boolean} [setDivisor] if the relay takes such requests; 0 clears
 * @property {(data: number) => void} close
 * @property {(reason: string, code?: CloseCode) => void} fail ends it at once
 */

/** How much may wait in the browser to be sent. A queue of unreliable messages would only make them stale. */
export const SEND_BUFFER = { reliable: 8 << 20, unreliable: 64 << 10 };
/** Keeps the framing's 16-bit counters unambiguous. */
const MOST_AWAITED = 1 << 14;
const CLOSE_TIMEOUT_MS = 5000;
/** Gives the ack of the relay's close the time to arrive. */
const LINGER_MS = 1000;
const DROPPED = "the relay dropped the connection";

/** Fails a link whose close takes too long. @param {Link} link @returns {number} the timer */
export function limitClose(link) {
  return setTimeout(() => link.fail("the relay did not confirm the close in time", "timeout"), CLOSE_TIMEOUT_MS);
}

/** The Link of a path. */
export class ChannelLink {
  /** @type {Link["onmessage"]} */
  onmessage = () => {};
  /** @type {Link["onend"]} */
  onend = () => {};
  bytesReceived = 0;
  #path;
  #lanes;
  #framing;
  #room;
  /** @type {"open" | "closing" | "closed"} */
  #state = "open";
  /** @type {number | undefined} */
  #closeTimer;
  /** A lane has refused a packet because it is closing. */
  #broken = false;

  /**
   * @param {Path} path @param {Framing} framing
   * @param {Record<Lane, number>} [room] how much may wait on each lane
   */
  constructor(path, framing, room = SEND_BUFFER) {
    const { lanes } = path;
    this.#room = room;
    this.#path = path;
    this.#lanes = lanes;
    this.#framing = framing;
    for (const lane of /** @type {Lane[]} */ (["reliable", "unreliable"])) {
      lanes[lane].addEventListener("message", (event) => this.#arrive(lane, /** @type {MessageEvent} */ (event).data));
    }
    // Only this lane's end counts, because it comes after the last reliable message.
    lanes.reliable.addEventListener("close", () => this.fail(DROPPED, "dropped"));
    path.onlost = (reason, code) => this.fail(reason, code);
  }

  get writable() {
    return this.#state === "open" && !this.#broken && Object.values(this.#lanes).every((lane) => lane.readyState === "open");
  }

  get bufferedAmount() {
    return this.#lanes.reliable.bufferedAmount + this.#lanes.unreliable.bufferedAmount;
  }

  /** @param {number} size @param {Delivery} delivery */
  hasRoom(size, delivery) {
    const lane = laneOf(delivery, size);
    return this.#lanes[lane].bufferedAmount + size <= this.#room[lane] && (lane !== "reliable" || this.#framing.awaited < MOST_AWAITED);
  }

  /** @param {Uint8Array} data @param {number} channel @param {Delivery} delivery */
  send(data, channel, delivery) {
    if (this.writable) this.#write(this.#framing.pack(data, channel, delivery));
    return this.writable;
  }

  /** @param {number} data */
  close(data) {
    if (this.#state !== "open") return;
    this.#state = "closing";
    this.#closeTimer = limitClose(this);
    this.#write([this.#framing.packClose(data)]);
  }

  /** @param {string} reason @param {CloseCode} [code] */
  fail(reason, code = "failed") {
    this.#end({ data: 0, reason, code, failed: true });
  }

  /** @param {Lane} lane @param {ArrayBuffer | string} packet */
  #arrive(lane, packet) {
    if (this.#state === "closed") return;
    if (typeof packet === "string") return this.fail("the relay broke the protocol: a packet is text", "protocol");
    this.bytesReceived += packet.byteLength;
    const { messages, replies, closed, fault } = this.#framing.unpack(lane, new Uint8Array(packet));
    this.#write(replies);
    for (const message of messages) {
      if (this.#state === "open") this.onmessage(message);
    }
    if (fault) {
      this.fail(`the relay broke the protocol: ${fault}`, "protocol");
    } else if (closed !== undefined) {
      this.#end({ data: closed, reason: "the relay or the game host closed the connection", code: "closed", failed: false }, LINGER_MS);
    } else if (this.#state === "closing" && this.#framing.awaited === 0) {
      this.#end({ data: 0, reason: "this page closed the connection", code: "left", failed: false });
    }
  }

  /** @param {Packet[]} packets */
  #write(packets) {
    try {
      for (const { lane, bytes } of packets) {
        if (!this.#broken && this.#lanes[lane].readyState === "open") this.#lanes[lane].send(bytes);
      }
    } catch (error) {
      if (Object(error).name !== "InvalidStateError") return this.fail("the browser has no room for more to send");
      // A browser knows that a channel is closing before it tells the page, and the relay's last words may still be on their way up.
      this.#broken = true;
      setTimeout(() => this.fail(DROPPED, "dropped"), CLOSE_TIMEOUT_MS);
    }
  }

  /** @param {Ending} ending */
  #end(ending, linger = 0) {
    if (this.#state === "closed") return;
    this.#state = "closed";
    clearTimeout(this.#closeTimer);
    setTimeout(() => this.#path.close(), linger);
    this.onend(ending);
  }
}
