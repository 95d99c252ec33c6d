import { checkInteger, MAX_U32 } from "./check.js";
import { DELIVERIES } from "./framing.js";
import { SEND_BUFFER } from "./link.js";

/** @import {Delivery, Message} from "./framing.js" */
/** @import {Ending, Link, Transport} from "./link.js" */
/** @typedef {{message: ConnectionMessageEvent, close: ConnectionCloseEvent}} ConnectionEvents */

export const MOST_EARLY_MESSAGES = 1 << 14;

export class ConnectionMessageEvent extends Event {
  /** @param {Message} message */
  constructor({ data, channel, delivery }) {
    super("message");
    /** The listener may keep these bytes. */
    this.data = data;
    this.channel = channel;
    this.delivery = delivery;
  }
}

export class ConnectionCloseEvent extends Event {
  /** @param {Ending} ending */
  constructor({ data, reason, code, failed }) {
    super("close");
    /** The other end's disconnect data, or 0. */
    this.data = data;
    /** How it ended, in words. */
    this.reason = reason;
    /** The same, for a page that has words of its own. */
    this.code = code;
    /** It ended without a goodbye, so reliable messages may have been lost. */
    this.failed = failed;
  }
}

/** A connection that `connect` has opened. It fires `message` events, and then one `close`. */
export class Connection extends EventTarget {
  #link;
  #channels;
  /** @type {"open" | "closing" | "closed"} */
  #state = "open";
  /** What has happened before the application could listen. @type {Event[] | undefined} */
  #early = [];
  /** @type {Promise<void>} */
  #closed = new Promise((resolve) => this.addEventListener("close", () => resolve()));

  /** @internal @param {Link} link @param {number} channels @param {Transport} transport */
  constructor(link, channels, transport) {
    super();
    /** What carries it: data channels over UDP, or a WebSocket. @readonly */
    this.transport = transport;
    this.#link = link;
    this.#channels = channels;
    link.onmessage = (message) => {
      if (this.#early?.length === MOST_EARLY_MESSAGES) link.fail("too much arrived before the page could listen");
      else this.#announce(new ConnectionMessageEvent(message));
    };
    link.onend = (ending) => this.#announce(new ConnectionCloseEvent(ending));
  }

  get state() {
    return this.#state;
  }

  /** Bytes that `send` has accepted and that have not left the browser. */
  get bufferedAmount() {
    return this.#link.bufferedAmount;
  }

  /** Bytes that have arrived from the relay, before any decoding. */
  get bytesReceived() {
    return this.#link.bytesReceived;
  }

  /**
   * Copies a message and sends it. With a full buffer an unreliable message is dropped, and a reliable one throws.
   * @param {ArrayBuffer | ArrayBufferView} bytes
   * @param {{channel?: number, delivery?: Delivery}} [options] by default reliable, on channel 0
   * @returns {boolean} false if it was dropped, or the connection is not open
   */
  send(bytes, { channel = 0, delivery = "reliable" } = {}) {
    const data = asBytes(bytes);
    checkInteger("channel", channel, 0, this.#channels - 1);
    checkInteger("the message's size", data.length, 0, SEND_BUFFER.reliable);
    if (!DELIVERIES.includes(delivery)) throw new TypeError(`delivery is ${delivery}: expected one of ${DELIVERIES.join(", ")}`);

    if (!this.#link.writable) return false;
    if (this.#link.hasRoom(data.length, delivery)) return this.#link.send(data, channel, delivery);
    if (delivery !== "reliable") return false;
    throw bufferFull();
  }

  /**
   * Asks the relay to update an object on only one send tick in so many, for this player alone.
   * It needs a listener that sends frames, and does nothing for an object that the host has not yet named.
   * @param {number | bigint} id the object's, in the game's own messages
   * @param {number} divisor 1 to 255. It replaces the config's
   * @returns {boolean} false if the connection is not open
   */
  setDivisor(id, divisor) {
    checkInteger("divisor", divisor, 1, 255);
    return this.#requestDivisor(id, divisor);
  }

  /**
   * Returns an object to the divisor that the relay's config gives it.
   * @param {number | bigint} id
   * @returns {boolean} false if the connection is not open
   */
  clearDivisor(id) {
    return this.#requestDivisor(id, 0);
  }

  /** @param {number | bigint} id @param {number} divisor */
  #requestDivisor(id, divisor) {
    if (typeof id !== "bigint") checkInteger("id", id, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    else if (id < -(2n ** 63n) || id >= 2n ** 64n) throw new RangeError(`id is ${id}: expected at most 64 bits`);
    if (!this.#link.setDivisor) {
      throw new DOMException("a divisor needs a listener with output: frames, and the game tessera or layout", "NotSupportedError");
    }
    if (!this.#link.writable) return false;
    if (!this.#link.hasRoom(0, "reliable")) throw bufferFull();
    return this.#link.setDivisor(BigInt.asUintN(64, BigInt(id)), divisor);
  }

  /**
   * Delivers the reliable messages already sent, then disconnects. No message arrives after this call.
   * @param {number} [data] 32 bits for the other end
   * @returns {Promise<void>} resolves with the `close` event
   */
  close(data = 0) {
    checkInteger("data", data, 0, MAX_U32);
    if (this.#state === "open") {
      this.#state = "closing";
      this.#link.close(data);
    }
    return this.#closed;
  }

  /**
   * @template {keyof ConnectionEvents} K
   * @overload
   * @param {K} type
   * @param {(event: ConnectionEvents[K]) => void} listener
   * @param {boolean | AddEventListenerOptions} [options]
   * @returns {void}
   */
  /**
   * @overload
   * @param {string} type
   * @param {EventListenerOrEventListenerObject | null} listener
   * @param {boolean | AddEventListenerOptions} [options]
   * @returns {void}
   */
  /** @param {string} type @param {any} listener @param {boolean | AddEventListenerOptions} [options] */
  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
  }

  /** @internal Lets events flow, once the application has had the chance to listen. */
  release() {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const event of early) this.#announce(event);
  }

  /** @param {Event} event */
  #announce(event) {
    if (this.#early) {
      this.#early.push(event);
    } else if (event.type === "close") {
      this.#state = "closed";
      this.dispatchEvent(event);
    } else if (this.#state === "open") {
      this.dispatchEvent(event);
    }
  }
}

function bufferFull() {
  return new DOMException("the send buffer is full: nothing was sent, so try again later", "QuotaExceededError");
}

/** @param {ArrayBuffer | ArrayBufferView} bytes */
function asBytes(bytes) {
  const buffer = ArrayBuffer.isView(bytes) ? bytes.buffer : bytes;
  if (Object(buffer).detached) throw new TypeError("the message's buffer has been transferred");
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  throw new TypeError("a message must be an ArrayBuffer or a typed array");
}
