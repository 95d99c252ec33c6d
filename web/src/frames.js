// Puts the Go program between a link that carries frames and the game.

import { DELIVERIES } from "./framing.js";
import { limitClose } from "./link.js";
import { ConnectError } from "./signalling.js";

/** @import {Delivery} from "./framing.js" */
/** @import {Ending, Link} from "./link.js" */
/** @import {Program} from "./program.js" */

/** What may arrive before the program has joined, counting each message as 64 bytes more. */
const MOST_EARLY_BYTES = 32 << 20;

/** A Link that carries the game's own messages, over one that carries frames. */
export class FramesLink {
  /** @type {Link["onmessage"]} */
  onmessage = () => {};
  /** @type {Link["onend"]} */
  onend = () => {};
  /** @type {Link["setDivisor"]} */
  setDivisor;
  #carrier;
  #program;
  #startFull;
  /** What has arrived, for as long as the full program may have to take over. @type {Parameters<Program["arrive"]>[] | undefined} */
  #early = [];
  #earlyBytes = 0;
  #greet = () => {};
  #running = true;
  #flushDue = false;
  /** Set once it is closing. @type {number | undefined} */
  #closeTimer;
  /** How the carrier ended. @type {Ending | undefined} */
  #ending;
  /** @type {{resolve: () => void, reject: (error: Error) => void} | undefined} */
  #joining;

  /** @param {Link} carrier @param {Program} program @param {() => Promise<Program>} startFull */
  constructor(carrier, program, startFull) {
    this.#carrier = carrier;
    this.#program = program;
    this.#startFull = startFull;
    carrier.onmessage = ({ data, channel, delivery }) => {
      if (!this.#running) return;
      if (this.#early && (this.#earlyBytes += data.length + 64) > MOST_EARLY_BYTES) return this.fail("too much arrived while the decoder of frames was loading");
      this.#early?.push([data, channel, DELIVERIES.indexOf(delivery)]);
      this.#program.arrive(data, channel, DELIVERIES.indexOf(delivery));
    };
    // Microtasks keep the order, and keep anything from calling the program while it runs.
    carrier.onend = (ending) => {
      this.#ending = ending;
      queueMicrotask(() => this.#running && this.#program.end());
    };
    this.#serve(program, false);
  }

  /** @param {Program} program @param {boolean} greeted whether the relay already has the greeting, which is the first thing written */
  #serve(program, greeted) {
    const carrier = this.#carrier;
    program.page = {
      write: (data, channel, index) => {
        if (greeted) return void (greeted = false);
        // Bundles and acknowledgements have not passed the Connection's check for room.
        if (DELIVERIES[index] === "reliable" || carrier.hasRoom(0, "unsequenced")) carrier.send(data, channel, DELIVERIES[index]);
      },
      queued: () => carrier.bufferedAmount,
      close: (data) => carrier.close(data),
      lacksGame: () => queueMicrotask(() => this.#handOver()),
      joined: (takesDivisors) => {
        this.#early = undefined;
        if (takesDivisors) {
          this.setDivisor = (id, divisor) => {
            this.#flushSoon();
            return program.setDivisor(Number(id >> 32n), Number(BigInt.asUintN(32, id)), divisor);
          };
        }
        this.#joining?.resolve();
      },
      deliver: (data, channel, index) => queueMicrotask(() => this.onmessage({ data, channel, delivery: DELIVERIES[index] })),
      dropped: (reason) => console.warn(`snaprelay: dropping a frame; further ones are not reported: ${reason}`),
      ended: (reason) => {
        if (this.#running) queueMicrotask(() => this.#end(reason));
        this.#running = false;
      },
    };
  }

  /** Takes the full program through all that the first has seen, so the relay and the host notice nothing but a wait. */
  async #handOver() {
    try {
      this.#program = await this.#startFull();
    } catch (error) {
      return this.#program.page?.ended(/** @type {Error} */ (error).message);
    }
    this.#serve(this.#program, true);
    for (const message of this.#early ?? []) this.#program.arrive(...message);
    this.#greet();
    if (this.#ending) this.#program.end();
  }

  /**
   * Greets the relay, once the carrier is open.
   * @param {number} data @param {number} channels @param {number} maxMessageBytes @param {AbortSignal} giveUp
   * @returns {Promise<void>}
   */
  async join(data, channels, maxMessageBytes, giveUp) {
    const abandon = () => this.fail("the relay did not answer the greeting in time");
    giveUp.addEventListener("abort", abandon);
    try {
      await new Promise((resolve, reject) => {
        this.#joining = { resolve: () => resolve(undefined), reject };
        this.#greet = () => this.#program.join(data, channels, maxMessageBytes);
        this.#greet();
      });
    } finally {
      giveUp.removeEventListener("abort", abandon);
    }
  }

  get writable() {
    return this.#running && this.#closeTimer === undefined && this.#carrier.writable;
  }

  get bufferedAmount() {
    return this.#carrier.bufferedAmount + (this.#running ? this.#program.buffered() : 0);
  }

  get bytesReceived() {
    return this.#carrier.bytesReceived;
  }

  /** @param {number} size @param {Delivery} delivery */
  hasRoom(size, delivery) {
    return this.#carrier.hasRoom(size, delivery) && this.#program.hasRoom(size, DELIVERIES.indexOf(delivery));
  }

  /** @param {Uint8Array} data @param {number} channel @param {Delivery} delivery */
  send(data, channel, delivery) {
    this.#flushSoon();
    return this.writable && this.#program.send(data, channel, DELIVERIES.indexOf(delivery)) && this.writable;
  }

  /** @param {number} data */
  close(data) {
    if (!this.#running || this.#closeTimer !== undefined) return;
    this.#closeTimer = limitClose(this);
    this.#program.close(data);
  }

  /** @param {string} reason */
  fail(reason) {
    this.#carrier.fail(reason);
  }

  /** All that the page sends before it returns shares a bundle. A timer would add delay, and a hidden tab's is slow. */
  #flushSoon() {
    if (this.#flushDue) return;
    this.#flushDue = true;
    queueMicrotask(() => {
      this.#flushDue = false;
      if (this.#running) this.#program.flush();
    });
  }

  /** @param {string} words the program's, which say more than the carrier's */
  #end(words) {
    clearTimeout(this.#closeTimer);
    this.#carrier.fail(words); // if it is still open
    const ending = /** @type {Ending} */ (this.#ending), reason = words || ending.reason;
    this.#joining?.reject(new ConnectError(`the relay did not take this player: ${reason}`));
    this.onend({ ...ending, reason });
  }
}
