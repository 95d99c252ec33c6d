// The path where UDP is blocked: both lanes on one WebSocket, each message led by its lane's number.

import { ConnectError, own } from "./errors.js";
import { concat } from "./records.js";

/** @import {Path} from "./link.js" */
/** @import {Bytes} from "./records.js" */

const RELIABLE = 0, UNRELIABLE = 1;
/** Reliable packets wait in the page while the socket holds this much, so that input can pass an upload. */
const RELIABLE_WINDOW = 16 << 10;
/** A WebSocket has no event for a buffer that has drained. */
const POLL_MS = 4;
/** The relay probes at least every 5 s. Rounds are counted, and not time, so that a page which has stalled forgives the silence. */
const ROUND_MS = 5000, SILENT_ROUNDS = 6;
/** This plus an HTTP status is the close code of a refusal. */
const REFUSAL_CODES = 4000;

/** As much of a data channel as a link uses. */
class Lane extends EventTarget {
  readyState = "open";

  /** @param {(packet: Bytes) => void} send @param {() => number} buffered */
  constructor(send, buffered) {
    super();
    this.send = send;
    this.buffered = buffered;
  }

  get bufferedAmount() {
    return this.buffered();
  }
}

/** @implements {Path} */
export class SocketPath {
  transport = /** @type {const} */ ("websocket");
  /** @type {Path["onlost"]} */
  onlost = () => {};
  lanes = {
    reliable: new Lane((packet) => this.#queue(packet), () => this.#waitingBytes),
    unreliable: new Lane((packet) => this.#write(UNRELIABLE, packet), () => this.#socket.bufferedAmount),
  };
  #socket;
  /** @type {Bytes[]} */
  #waiting = [];
  #waitingBytes = 0;
  /** @type {number | undefined} */
  #poll;
  /** @type {number | undefined} */
  #watch;
  #silentRounds = 0;

  /** @param {URL} url */
  constructor(url) {
    try {
      this.#socket = new WebSocket(url);
    } catch (cause) {
      throw own(cause, "unsupported", "this page may not open a WebSocket to the relay");
    }
    this.#socket.binaryType = "arraybuffer";
  }

  /** Resolves with the relay's welcome. @param {AbortSignal} giveUp @returns {Promise<void>} */
  open(giveUp) {
    return new Promise((resolve, reject) => {
      const late = () => reject(new ConnectError("the relay's WebSocket did not answer in time", { code: "timeout" }));
      if (giveUp.aborted) late();
      giveUp.addEventListener("abort", late);
      this.#socket.onclose = ({ code, reason }) => reject(code > REFUSAL_CODES
        ? new ConnectError(`the relay refused: ${reason}`, { status: code - REFUSAL_CODES })
        : new ConnectError("a WebSocket does not get through to the relay", { code: "blocked" }));
      this.#socket.onmessage = () => {
        this.#socket.onmessage = ({ data }) => this.#arrive(data);
        this.#socket.onclose = () => this.onlost("the relay dropped the connection", "dropped");
        this.#watch = setInterval(() => ++this.#silentRounds > SILENT_ROUNDS && this.onlost("the relay stopped answering", "timeout"), ROUND_MS);
        resolve();
      };
    });
  }

  close() {
    clearInterval(this.#watch);
    clearTimeout(this.#poll);
    this.#socket.onmessage = null;
    this.#socket.close();
  }

  /** @param {ArrayBuffer | string} message */
  #arrive(message) {
    this.#silentRounds = 0;
    const lane = typeof message === "string" ? undefined : [this.lanes.reliable, this.lanes.unreliable][new Uint8Array(message)[0]];
    if (!lane) return this.onlost("the relay broke the protocol: a WebSocket message names no data channel", "protocol");
    lane.dispatchEvent(new MessageEvent("message", { data: message.slice(1) }));
    this.#drain(); // a hidden tab's timers are slow
  }

  /** @param {Bytes} packet */
  #queue(packet) {
    this.#waiting.push(packet);
    this.#waitingBytes += packet.length;
    this.#drain();
  }

  #drain() {
    clearTimeout(this.#poll);
    while (this.#waiting.length > 0 && this.#socket.bufferedAmount < RELIABLE_WINDOW) {
      const packet = /** @type {Bytes} */ (this.#waiting.shift());
      this.#waitingBytes -= packet.length;
      this.#write(RELIABLE, packet);
    }
    if (this.#waiting.length > 0) this.#poll = setTimeout(() => this.#drain(), POLL_MS);
  }

  /** @param {number} lane @param {Bytes} packet */
  #write(lane, packet) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(concat([[lane], packet]));
  }
}
