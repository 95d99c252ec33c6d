// Loads cmd/wasm, the Go program that decodes frames.

import { ConnectError, refusalIn } from "./signalling.js";

/** A delivery is its index in DELIVERIES. @typedef {(data: import("./records.js").Bytes, channel: number, delivery: number) => void} Pass */
/**
 * What the page may ask of the program.
 * @typedef {object} Program
 * @property {number} revision of these calls
 * @property {Page} [page] to be set before any call
 * @property {number} marker the connect data that announces the envelope
 * @property {(data: number, channels: number, maxMessageBytes: number) => void} join greets the relay
 * @property {Pass} arrive a message from the relay
 * @property {() => void} end no more will arrive
 * @property {(data: Uint8Array, channel: number, delivery: number) => boolean} send one of the game's messages, with the next flush
 * @property {(size: number, delivery: number) => boolean} hasRoom
 * @property {() => number} buffered bytes that it has taken and not written
 * @property {() => void} flush
 * @property {(data: number) => void} close delivers what has been sent, and then asks the page to close. Only once
 * @property {(idHigh: number, idLow: number, divisor: number) => boolean} setDivisor with the id in 32-bit halves; 0 clears
 */
/**
 * What the program asks of the page. None of these may call the program back.
 * @typedef {object} Page
 * @property {Pass} write a message for the relay
 * @property {() => number} queued bytes that have been written and have not left the browser
 * @property {(data: number) => void} close
 * @property {(takesDivisors: boolean) => void} joined
 * @property {() => void} lacksGame in place of `joined`: it has written only its greeting, and the full program must take over
 * @property {Pass} deliver one of the game's messages
 * @property {(reason: string) => void} dropped the first frame that does not decode
 * @property {(reason: string) => void} ended with no reason if it only follows from `end`
 */

const REVISION = 5;

/**
 * Starts an instance of its own for one connection.
 * @param {string | URL | undefined} wasm where frames.wasm is, if not in the package
 * @param {AbortSignal} signal
 * @param {boolean} [full] whether to load frames-full.wasm, which lies beside it
 * @returns {Promise<Program>}
 */
export async function startProgram(wasm, signal, full = false) {
  const { default: runtime, folder } = await import("../built/go.js").catch(async (cause) => {
    await download(locate(wasm, undefined, full), signal); // a relay says there why it has neither
    throw new ConnectError("the client's built/go.js cannot be loaded: `make build` and `npm pack` produce it", { cause });
  });
  const url = locate(wasm, folder, full);
  const bytes = await download(url, signal);
  /** @type {{program?: Program} & Record<string, unknown>} */
  const scope = { Array, Date, Object, TextDecoder, TextEncoder, Uint8Array, crypto, performance };
  const go = runtime(scope);
  const { instance } = await WebAssembly.instantiate(bytes, go.importObject).catch((cause) => {
    throw new ConnectError(`${url} cannot be run as WebAssembly: ${cause.message}`, { cause });
  });
  // It runs up to its first wait before this returns, and ends only by a fault.
  const stopped = () => scope.program?.page?.ended("the decoder of frames has stopped");
  go.run(instance).then(stopped, stopped);
  if (scope.program?.revision !== REVISION) {
    throw new ConnectError(`${url} does not belong to this version of the client: use the frames.wasm that came with it`);
  }
  return scope.program;
}

/** @param {string | URL | undefined} wasm @param {string | undefined} folder @param {boolean} full */
function locate(wasm, folder, full) {
  const name = full ? "frames-full.wasm" : "frames.wasm";
  if (wasm) return full ? new URL(name, new URL(wasm, globalThis.document?.baseURI ?? location.href)) : wasm;
  if (folder) return new URL(name, folder);
  // A bundler follows only URLs that are spelt out.
  return full ? new URL("../frames-full.wasm", import.meta.url) : new URL("../frames.wasm", import.meta.url);
}

/** @param {string | URL} url @param {AbortSignal} signal */
async function download(url, signal) {
  let problem;
  try {
    const response = await fetch(url, { signal });
    if (response.ok) return await response.arrayBuffer();
    problem = (await refusalIn(response)) ?? `HTTP ${response.status}`;
  } catch {
    problem = signal.aborted ? "it did not arrive in time" : "it is unreachable, or does not allow this page's origin";
  }
  throw new ConnectError(`the decoder of frames cannot be loaded from ${url}: ${problem}`);
}
