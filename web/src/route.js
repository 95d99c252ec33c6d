// Finds the path to the relay: data channels if UDP gets through, and otherwise a WebSocket.

import { ChannelPath } from "./channels.js";
import { ConnectError } from "./errors.js";
import { SocketPath } from "./socket.js";

/** @import {Path, Transport} from "./link.js" */
/** @import {Signalling} from "./signalling.js" */

/** How long UDP may go unanswered. A handshake that has had an answer gets three times as long. */
const UDP_PATIENCE_MS = 2000;
/** The status with which the relay refuses a WebSocket whose data channels have opened. */
const OPENED_AFTER_ALL = 409;

/**
 * @template Carrier
 * @typedef {object} Request
 * @property {Signalling} signalling
 * @property {RTCIceServer[]} iceServers
 * @property {number} data
 * @property {number} channels
 * @property {Transport | "auto"} transport
 * @property {number} timeout
 * @property {AbortSignal} giveUp
 * @property {(path: Path) => Carrier} carry is called before a path opens, so that nothing that arrives is missed
 */

/** @template Carrier @param {Request<Carrier>} request @returns {Promise<Carrier>} that of the one path which is left open */
export async function route(request) {
  const { signalling, iceServers, data, channels, transport, timeout, giveUp, carry } = request;
  /** @type {Map<Path, Carrier>} */
  const tried = new Map();
  /** @type {(value?: unknown) => void} */
  let stalled = () => {};
  /** @type {number[]} */
  let timers = [];
  const patience = Math.min(UDP_PATIENCE_MS, timeout / 4), stall = new Promise((resolve) => (stalled = resolve));

  async function overUDP() {
    const path = new ChannelPath(signalling, iceServers);
    tried.set(path, carry(path));
    await path.open(data, channels, giveUp, () => {
      timers = [setTimeout(() => path.answered || stalled(), patience), setTimeout(stalled, 3 * patience)];
    });
    return path;
  }

  async function overTCP() {
    const path = new SocketPath(signalling.socketURL(data, channels));
    tried.set(path, carry(path));
    await path.open(giveUp);
    return path;
  }

  async function overEither() {
    const udp = overUDP();
    const early = await Promise.race([udp, stall]).catch((error) => {
      if (!["blocked", "unsupported"].includes(error.code) || giveUp.aborted) throw error;
    });
    if (early) return udp;
    // The relay takes only one of the two, and the WebSocket's answer says which. Channels that stay open say so too.
    const stayedOpen = udp.then(() => new Promise((resolve) => timers.push(setTimeout(resolve, patience))), () => new Promise(() => {}));
    return Promise.race([overTCP(), stayedOpen.then(() => udp)]).catch((tcp) => {
      if (tcp.code === "refused" && tcp.status !== OPENED_AFTER_ALL) throw tcp;
      return udp.catch((cause) => {
        throw new ConnectError(`${cause.message}, and ${tcp.message}`, { code: "blocked", cause });
      });
    });
  }

  /** @type {Path | undefined} */
  let chosen;
  try {
    chosen = await { webrtc: overUDP, websocket: overTCP, auto: overEither }[transport]();
    return /** @type {Carrier} */ (tried.get(chosen));
  } finally {
    timers.forEach(clearTimeout);
    for (const path of tried.keys()) if (path !== chosen) path.close();
  }
}
