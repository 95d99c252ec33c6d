import { checkInteger, MAX_U32 } from "./check.js";
import { laneOf } from "./framing.js";

/** @import {Delivery, Framing, Message, Packet} from "./framing.js" */
/** @import {Lane} from "./records.js" */
/** @typedef {{message: ConnectionMessageEvent, close: ConnectionCloseEvent}} ConnectionEvents */

const DELIVERIES = ["reliable", "sequenced", "unsequenced"];
/** How much may wait in the browser to be sent. A queue of unreliable messages would only make them stale. */
const SEND_BUFFER = { reliable: 8 << 20, unreliable: 64 << 10 };
/** Keeps the framing's 16-bit counters unambiguous. */
const MOST_AWAITED = 1 << 14;
const MOST_EARLY_PACKETS = 1 << 14;
const CLOSE_TIMEOUT_MS = 5000;
/** Gives the ack of the relay's close the time to arrive. */
const LINGER_MS = 1000;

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
  /** @param {number} data @param {string} reason @param {boolean} failed */
  constructor(data, reason, failed) {
    super("close");
    /** The other end's disconnect data, or 0. */
    this.data = data;
    /** How it ended, in words. */
    this.reason = reason;
    /** It ended without a goodbye, so reliable messages may have been lost. */
    this.failed = failed;
  }
}

/** A connection that `connect` has opened. It fires `message` events, and then one `close`. */
export class Connection extends EventTarget {
  #peer;
  #lanes;
  #framing;
  #channels;
  /** @type {"open" | "closing" | "closed"} */
  #state = "open";
  /** What has happened before the application could listen. @type {(() => void)[] | undefined} */
  #early = [];
  /** @type {Promise<void>} */
  #closed = new Promise((resolve) => this.addEventListener("close", () => resolve()));
  /** @type {number | undefined} */
  #closeTimer;

  /**
   * @internal
   * @param {RTCPeerConnection} peer
   * @param {Record<Lane, RTCDataChannel>} lanes
   * @param {Framing} framing
   * @param {number} channels
   */
  constructor(peer, lanes, framing, channels) {
    super();
    this.#peer = peer;
    this.#lanes = lanes;
    this.#framing = framing;
    this.#channels = channels;
    for (const lane of /** @type {Lane[]} */ (["reliable", "unreliable"])) {
      lanes[lane].binaryType = "arraybuffer";
      lanes[lane].addEventListener("message", ({ data }) => this.#inTurn(() => this.#arrive(lane, data)));
    }
    // Only this lane's end counts, because it comes after the last reliable message.
    lanes.reliable.addEventListener("close", () => this.#inTurn(() => this.#fail("the relay dropped the connection")));
    peer.addEventListener("connectionstatechange", () => {
      if (peer.connectionState === "failed") this.#inTurn(() => this.#fail("the relay stopped answering"));
    });
  }

  get state() {
    return this.#state;
  }

  /** Bytes that `send` has accepted and that have not left the browser. */
  get bufferedAmount() {
    return this.#lanes.reliable.bufferedAmount + this.#lanes.unreliable.bufferedAmount;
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

    const lane = laneOf(delivery, data.length);
    if (this.#state !== "open" || this.#lanes[lane].readyState !== "open") return false;
    const full = this.#lanes[lane].bufferedAmount + data.length > SEND_BUFFER[lane] ||
      (lane === "reliable" && this.#framing.awaited >= MOST_AWAITED);
    if (full && delivery === "reliable") {
      throw new DOMException("the send buffer is full: nothing was sent, so try again later", "QuotaExceededError");
    }
    if (!full) this.#write(this.#framing.pack(data, channel, delivery));
    return !full && this.#state === "open";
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
      this.#closeTimer = setTimeout(() => this.#fail("the relay did not confirm the close in time"), CLOSE_TIMEOUT_MS);
      this.#write([this.#framing.packClose(data)]);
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
    for (const step of early) step();
  }

  /** @param {() => void} step */
  #inTurn(step) {
    if (!this.#early) step();
    else if (this.#early.length < MOST_EARLY_PACKETS) this.#early.push(step);
    else this.#early[MOST_EARLY_PACKETS] = () => this.#fail("too much arrived before the page could listen");
  }

  /** @param {Lane} lane @param {ArrayBuffer | string} packet */
  #arrive(lane, packet) {
    if (this.#state === "closed") return;
    if (typeof packet === "string") return this.#fail("the relay broke the protocol: a packet is text");
    const { messages, replies, closed, fault } = this.#framing.unpack(lane, new Uint8Array(packet));
    this.#write(replies);
    for (const message of messages) {
      if (this.#state === "open") this.dispatchEvent(new ConnectionMessageEvent(message));
    }
    if (fault) {
      this.#fail(`the relay broke the protocol: ${fault}`);
    } else if (closed !== undefined) {
      this.#end(new ConnectionCloseEvent(closed, "the relay or the game host closed the connection", false), LINGER_MS);
    } else if (this.#state === "closing" && this.#framing.awaited === 0) {
      this.#end(new ConnectionCloseEvent(0, "this page closed the connection", false));
    }
  }

  /** @param {Packet[]} packets */
  #write(packets) {
    try {
      for (const { lane, bytes } of packets) {
        if (this.#lanes[lane].readyState === "open") this.#lanes[lane].send(bytes);
      }
    } catch (error) {
      this.#fail(`the browser could not send: ${error}`);
    }
  }

  /** @param {string} reason */
  #fail(reason) {
    this.#end(new ConnectionCloseEvent(0, reason, true));
  }

  /** @param {ConnectionCloseEvent} event */
  #end(event, linger = 0) {
    if (this.#state === "closed") return;
    this.#state = "closed";
    clearTimeout(this.#closeTimer);
    setTimeout(() => this.#peer.close(), linger);
    this.dispatchEvent(event);
  }
}

/** @param {ArrayBuffer | ArrayBufferView} bytes */
function asBytes(bytes) {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  throw new TypeError("a message must be an ArrayBuffer or a typed array");
}
