// The path over UDP: a peer connection with two data channels, which follows the player from one address to the next.

import { ConnectError, own } from "./errors.js";

/** @import {Path} from "./link.js" */
/** @import {Signalling} from "./signalling.js" */

/** A path that has gone quiet may come back by itself, and a network that is down is not worth asking oftener. */
const RETRY_MS = 1000;
/** For a request to the relay, and then for the checks on the new path. */
const RESTART_MS = 4000;
/** A relay's default timeout. */
const OUTAGE_MS = 30_000;
/** Refusals of a restart that no repeat would change. */
const FINAL_STATUSES = [400, 403, 404];

/** @implements {Path} */
export class ChannelPath {
  transport = /** @type {const} */ ("webrtc");
  /** @type {Path["onlost"]} */
  onlost = () => {};
  #peer;
  #signalling;
  #answer = "";
  /** Lets ICE be restarted, once the channels are open. @type {string | undefined} */
  #session;
  #recovering = false;

  /** @param {Signalling} signalling @param {RTCIceServer[]} iceServers */
  constructor(signalling, iceServers) {
    this.#signalling = signalling;
    try {
      this.#peer = new RTCPeerConnection({ iceServers });
      this.lanes = {
        reliable: this.#peer.createDataChannel("reliable", { negotiated: true, id: 0 }),
        unreliable: this.#peer.createDataChannel("unreliable", { negotiated: true, id: 1, ordered: false, maxRetransmits: 0 }),
      };
    } catch (cause) {
      throw own(cause, "unsupported", "this browser has WebRTC turned off, or cannot use the relay's ICE servers");
    }
    for (const lane of Object.values(this.lanes)) lane.binaryType = "arraybuffer";
    for (const type of ["connectionstatechange", "iceconnectionstatechange"]) this.#peer.addEventListener(type, () => this.#watch());
  }

  /** Whether the relay is answering over UDP. */
  get answered() {
    return ["connected", "completed"].includes(this.#peer.iceConnectionState);
  }

  /**
   * Resolves once the data channels are open.
   * @param {number} data @param {number} channels @param {AbortSignal} giveUp
   * @param {() => void} onanswer called when the relay has taken the offer
   */
  async open(data, channels, giveUp, onanswer) {
    try {
      await this.#peer.setLocalDescription(await this.#peer.createOffer());
      const { sdp, session } = await this.#signalling.answer(this.#peer.localDescription?.sdp ?? "", data, channels);
      onanswer();
      await this.#peer.setRemoteDescription({ type: "answer", sdp: (this.#answer = sdp) });
      if (!(await this.#opened(giveUp))) throw this.#blocked();
      this.#session = session;
    } catch (cause) {
      throw own(cause, "unsupported", "this browser's WebRTC cannot make a connection to the relay");
    }
  }

  close() {
    this.#peer.close();
  }

  /**
   * A lane that is already past "open" counts, if UDP got through: the relay may say its last words at once.
   * @param {AbortSignal} giveUp @returns {Promise<boolean>}
   */
  #opened(giveUp) {
    const lanes = Object.values(this.lanes);
    return new Promise((resolve) => {
      const check = () => {
        if (giveUp.aborted || this.#peer.connectionState === "failed") resolve(false);
        if (lanes.every((lane) => lane.readyState !== "connecting")) resolve(this.#peer.signalingState !== "closed");
      };
      giveUp.addEventListener("abort", check);
      this.#peer.addEventListener("connectionstatechange", check);
      for (const lane of lanes) for (const type of ["open", "close"]) lane.addEventListener(type, check);
      check();
    });
  }

  #blocked() {
    const candidates = this.#answer.matchAll(/^a=candidate:(?:\S+ ){4}(\S+) (\d+)/gm);
    const addresses = new Set(Array.from(candidates, ([, address, port]) => `${address} port ${port}`));
    return new ConnectError(`the relay answered, but UDP does not get through to ${[...addresses].join(" or ")}`, { code: "blocked" });
  }

  #watch() {
    if (this.#recovering) return;
    if (this.#session && ["disconnected", "failed"].includes(this.#peer.iceConnectionState)) this.#recover(this.#session);
    else if (this.#peer.connectionState === "failed") this.onlost("the relay stopped answering", "timeout");
  }

  /**
   * Restarts ICE until a path works. The data channels go on where they were.
   * Once the relay may have taken an offer, its answer is needed even if the old path is back.
   * @param {string} session
   */
  async #recover(session) {
    const peer = this.#peer, deadline = performance.now() + OUTAGE_MS, offered = () => peer.signalingState === "have-local-offer";
    this.#recovering = true;
    for (let pause = RETRY_MS; ;) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      const late = performance.now() > deadline;
      if (peer.signalingState === "closed" || (this.answered && (late || !offered()))) break;
      if (late) return this.onlost("the relay stopped answering", "timeout");
      try {
        if (!offered()) await peer.setLocalDescription(await peer.createOffer({ iceRestart: true }));
        const sdp = await this.#signalling.answerAgain(peer.localDescription?.sdp ?? "", session, AbortSignal.timeout(RESTART_MS));
        await peer.setRemoteDescription({ type: "answer", sdp });
        pause = RESTART_MS;
      } catch (error) {
        if (!(error instanceof ConnectError)) return this.onlost("the network changed, and the browser could not follow", "failed");
        if (FINAL_STATUSES.includes(error.status ?? 0)) return this.onlost("the relay dropped the connection while the network was down", "dropped");
        pause = RETRY_MS;
      }
    }
    this.#recovering = false;
  }
}
