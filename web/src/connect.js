import { checkInteger, MAX_U32 } from "./check.js";
import { Connection } from "./connection.js";
import { FramesLink } from "./frames.js";
import { Framing } from "./framing.js";
import { ChannelLink, SEND_BUFFER } from "./link.js";
import { startProgram } from "./program.js";
import { ConnectError, Signalling } from "./signalling.js";

/** What a carrier of frames takes beyond the game's largest message: the envelope, and the relay's greeting. */
const ENVELOPE_ROOM = 4 << 20;
/** Bundles put up to 64 KiB of reliable messages on the unreliable lane, which must not crowd out the others. */
const BUNDLES_BUFFER = { ...SEND_BUFFER, unreliable: SEND_BUFFER.unreliable + (64 << 10) };

/**
 * @typedef {object} ConnectOptions
 * @property {number} [data] The game's 32-bit connect data. The default is 0.
 * @property {number} [channels] 1 to 255. The default is 1.
 * @property {string} [token] A join token, if the listener asks for one.
 * @property {AbortSignal} [signal] Gives up joining. It has no effect once joined.
 * @property {number} [timeout] For joining, in milliseconds. The default is 15,000.
 * @property {number} [maxMessageBytes] The largest message to receive. The default is 4 MiB.
 * @property {string | URL} [wasm] Where frames.wasm is, if not in the package. Only a listener that sends frames needs it.
 */

/**
 * Joins a relay's WebRTC listener. Add event listeners as soon as the promise resolves, and no event is missed.
 * @param {string | URL} url such as https://relay.example.com:7779
 * @param {ConnectOptions} [options]
 * @returns {Promise<Connection>} rejects with a ConnectError, or with the signal's reason
 */
export async function connect(url, { data = 0, channels = 1, token, signal, timeout = 15_000, maxMessageBytes = 4 << 20, wasm } = {}) {
  checkInteger("data", data, 0, MAX_U32);
  checkInteger("channels", channels, 1, 255);
  checkInteger("timeout", timeout, 1, 2 ** 31 - 1);
  checkInteger("maxMessageBytes", maxMessageBytes, 1, 32 << 20);
  const deadline = AbortSignal.timeout(timeout);
  const giveUp = signal ? AbortSignal.any([signal, deadline]) : deadline;
  const signalling = new Signalling(url, token, giveUp);

  let peer;
  try {
    const [iceServers, output] = await Promise.all([signalling.iceServers(), signalling.output()]);
    // It loads first, because the relay waits only so long for a greeting.
    const program = output === "frames" ? await startProgram(wasm, giveUp) : undefined;
    peer = new RTCPeerConnection({ iceServers });
    const lanes = {
      reliable: peer.createDataChannel("reliable", { negotiated: true, id: 0 }),
      unreliable: peer.createDataChannel("unreliable", { negotiated: true, id: 1, ordered: false, maxRetransmits: 0 }),
    };
    const framing = new Framing(channels, maxMessageBytes + (program ? ENVELOPE_ROOM : 0));
    const carrier = new ChannelLink(peer, lanes, framing, program && BUNDLES_BUFFER);
    const frames = program && new FramesLink(carrier, program, () => startProgram(wasm, giveUp, true));
    const connection = new Connection(frames ?? carrier, channels);
    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    const answer = await signalling.answer(offer.sdp ?? "", program?.marker ?? data, channels);
    await peer.setRemoteDescription({ type: "answer", sdp: answer });
    if (!(await opened(peer, Object.values(lanes), giveUp))) throw noPath(answer);
    await frames?.join(data, channels, maxMessageBytes, giveUp);
    setTimeout(() => connection.release());
    return connection;
  } catch (error) {
    peer?.close();
    signal?.throwIfAborted();
    throw error instanceof ConnectError ? error : new ConnectError(`WebRTC could not be set up: ${error}`, { cause: error });
  }
}

/**
 * A lane that is already past "open" counts: the relay may say its last words at once.
 * @param {RTCPeerConnection} peer @param {RTCDataChannel[]} lanes @param {AbortSignal} giveUp
 * @returns {Promise<boolean>}
 */
function opened(peer, lanes, giveUp) {
  return new Promise((resolve) => {
    const check = () => {
      if (giveUp.aborted || peer.connectionState === "failed") resolve(false);
      if (lanes.every((lane) => lane.readyState !== "connecting")) resolve(true);
    };
    giveUp.addEventListener("abort", check);
    peer.addEventListener("connectionstatechange", check);
    for (const lane of lanes) for (const type of ["open", "close"]) lane.addEventListener(type, check);
    check();
  });
}

/** @param {string} answer */
function noPath(answer) {
  const candidates = answer.matchAll(/^a=candidate:(?:\S+ ){4}(\S+) (\d+)/gm);
  const addresses = new Set(Array.from(candidates, ([, address, port]) => `${address} port ${port}`));
  return new ConnectError(`the relay answered, but UDP does not get through to ${[...addresses].join(" or ")}`);
}
