import { checkInteger, MAX_U32 } from "./check.js";
import { Connection, MOST_EARLY_MESSAGES } from "./connection.js";
import { own } from "./errors.js";
import { FramesLink } from "./frames.js";
import { Framing } from "./framing.js";
import { ChannelLink, SEND_BUFFER } from "./link.js";
import { startProgram } from "./program.js";
import { route } from "./route.js";
import { Signalling } from "./signalling.js";

/** What a carrier of frames takes beyond the game's largest message: the envelope, and the relay's greeting. */
const ENVELOPE_ROOM = 4 << 20;
/** Bundles put reliable messages on the unreliable lane, which must not crowd out the others. */
const BUNDLES_BUFFER = { ...SEND_BUFFER, unreliable: SEND_BUFFER.unreliable + (64 << 10) };
const TRANSPORTS = ["auto", "webrtc", "websocket"];

/**
 * @typedef {object} ConnectOptions
 * @property {number} [data] The game's 32-bit connect data. The default is 0.
 * @property {number} [channels] 1 to 255. The default is 1.
 * @property {string} [token] A join token, if the listener asks for one.
 * @property {AbortSignal} [signal] Gives up joining. It has no effect once joined.
 * @property {number} [timeout] For joining, in milliseconds. The default is 15,000.
 * @property {number} [maxMessageBytes] The largest message to receive. The default is 4 MiB.
 * @property {import("./link.js").Transport | "auto"} [transport] The default, "auto", uses a WebSocket only if UDP does not get through.
 * @property {string | URL} [wasm] Where frames.wasm is, if not in the package. Only a listener that sends frames needs it.
 */

/**
 * Joins a relay's WebRTC listener. Add event listeners as soon as the promise resolves, and no event is missed.
 * @param {string | URL} url such as https://relay.example.com:7779
 * @param {ConnectOptions} [options]
 * @returns {Promise<Connection>} rejects with a ConnectError, or with the signal's reason
 */
export async function connect(url, options = {}) {
  const { data = 0, channels = 1, token, signal, timeout = 15_000, maxMessageBytes = 4 << 20, transport = "auto", wasm } = options;
  checkInteger("data", data, 0, MAX_U32);
  checkInteger("channels", channels, 1, 255);
  checkInteger("timeout", timeout, 1, 2 ** 31 - 1);
  checkInteger("maxMessageBytes", maxMessageBytes, 1, 32 << 20);
  if (!TRANSPORTS.includes(transport)) throw new TypeError(`transport is ${transport}: expected one of ${TRANSPORTS.join(", ")}`);
  if (signal && typeof signal.throwIfAborted !== "function") throw new TypeError("signal is not an AbortSignal");
  const deadline = AbortSignal.timeout(timeout);
  const giveUp = signal ? AbortSignal.any([signal, deadline]) : deadline;
  const signalling = new Signalling(url, token, giveUp);

  /** @type {ChannelLink | undefined} */
  let carrier;
  try {
    const [iceServers, output] = await Promise.all([signalling.iceServers(), signalling.output()]);
    // It loads first, because the relay waits only so long for a greeting.
    const program = output === "frames" ? await startProgram(wasm, giveUp).catch(asDecoders) : undefined;
    const limit = maxMessageBytes + (program ? ENVELOPE_ROOM : 0);
    const { link, transport: chosen, resume } = await route({
      signalling, iceServers, data: program?.marker ?? data, channels, transport, timeout, giveUp,
      carry(path) {
        const link = new ChannelLink(path, new Framing(channels, limit), program && BUNDLES_BUFFER);
        return { link, transport: path.transport, resume: hold(link) };
      },
    });
    carrier = link;
    const frames = program && new FramesLink(carrier, program, () => startProgram(wasm, giveUp, true).catch(asDecoders));
    const connection = new Connection(frames ?? carrier, channels, chosen);
    resume();
    await frames?.join(data, channels, maxMessageBytes, giveUp);
    setTimeout(() => connection.release());
    return connection;
  } catch (error) {
    carrier?.fail("joining failed");
    signal?.throwIfAborted();
    throw own(error, "unsupported", "the client cannot run in this browser");
  }
}

/** @param {unknown} error @returns {never} */
function asDecoders(error) {
  throw Object.assign(own(error, "decoder", "the decoder of frames cannot be run in this browser"), { code: "decoder" });
}

/**
 * Keeps what a link reports until its path has been chosen.
 * @param {ChannelLink} link @returns {() => void} reports it again, to whoever listens by then
 */
function hold(link) {
  /** @type {(() => void)[]} */
  const held = [];
  link.onmessage = (message) => {
    if (held.push(() => link.onmessage(message)) === MOST_EARLY_MESSAGES) link.fail("too much arrived before the page could listen");
  };
  link.onend = (ending) => held.push(() => link.onend(ending));
  return () => held.splice(0).forEach((report) => report());
}
