// The HTTP half of joining.

import { ConnectError } from "./errors.js";

export { ConnectError };

const VERSION = 1;
export const LONGEST_REASON = 300;

export class Signalling {
  #url;
  #token;
  #headers;
  #signal;
  /** Tells the relay which offer a WebSocket replaces. */
  #attempt = crypto.getRandomValues(new Uint32Array(4)).join("-");

  /** @param {string | URL} listener @param {string | undefined} token @param {AbortSignal} signal */
  constructor(listener, token, signal) {
    this.#url = parse(String(listener));
    this.#url.pathname = this.#url.pathname.replace(/\/*$/, "/connect");
    this.#token = String(token ?? "").trim();
    if (/[^ -~]/.test(this.#token)) throw new ConnectError("the join token is not valid: it has characters that no token has");
    this.#headers = new Headers(this.#token ? { Authorization: `Bearer ${this.#token}` } : {});
    this.#signal = signal;
  }

  /** The STUN and TURN servers that the operator configured. @returns {Promise<RTCIceServer[]>} */
  async iceServers() {
    return (await this.#request(this.#url, { headers: this.#headers }, "iceServers")).iceServers;
  }

  /** What the listener sends. It is no secret, so the token stays out. @returns {Promise<"native" | "frames">} */
  async output() {
    return (await this.#request(new URL("output", this.#url), {}, "output")).output;
  }

  /**
   * @param {string} sdp an offer @param {number} data @param {number} channels
   * @returns {Promise<{sdp: string, session?: string}>}
   */
  async answer(sdp, data, channels) {
    const body = JSON.stringify({ version: VERSION, sdp, data, channels }), url = new URL(this.#url);
    url.searchParams.set("attempt", this.#attempt);
    return this.#request(url, { method: "POST", headers: this.#headers, body }, "sdp");
  }

  /**
   * @param {string} sdp an offer that restarts ICE @param {string} session @param {AbortSignal} signal
   * @returns {Promise<string>}
   */
  async answerAgain(sdp, session, signal) {
    const body = JSON.stringify({ version: VERSION, session, sdp });
    return (await this.#request(new URL("reconnect", this.#url), { method: "POST", body }, "sdp", signal)).sdp;
  }

  /** @param {number} data @param {number} channels */
  socketURL(data, channels) {
    const url = new URL(`socket${this.#url.search}`, this.#url);
    url.protocol = url.protocol.replace("http", "ws");
    for (const [key, value] of Object.entries({ version: VERSION, data, channels, attempt: this.#attempt })) url.searchParams.set(key, String(value));
    if (this.#token) url.searchParams.set("token", this.#token); // a page cannot give a WebSocket headers
    return url;
  }

  /** @param {URL} url @param {RequestInit} request @param {string} field that the JSON which comes back must have */
  async #request(url, request, field, signal = this.#signal) {
    const { origin } = url;
    /** @param {unknown} cause @returns {never} */
    const unanswered = (cause) => {
      if (signal.aborted) throw new ConnectError(`the relay at ${origin} did not answer in time`, { code: "timeout", cause });
      // A browser does not tell a page which of these it was.
      throw new ConnectError(`the relay at ${origin} is unreachable, or does not allow this page's origin`, { code: "unreachable", cause });
    };
    const response = await fetch(url, { ...request, signal }).catch(unanswered);
    const { ok, status } = response, reason = await refusalIn(response).catch(unanswered);
    if (reason !== undefined) throw new ConnectError(`the relay refused: ${reason}`, { status });
    const body = await response.json().catch((error) => (error.name === "SyntaxError" ? undefined : unanswered(error)));
    if (!ok || !body?.[field]) throw new ConnectError(`${origin} does not answer as a relay (HTTP ${status})`, { code: "not-a-relay", status });
    return body;
  }
}

/** @param {string} text */
function parse(text) {
  if (!/^https?:\/\/./i.test(text)) throw new TypeError("the relay's URL must start with http:// or https://");
  try {
    return new URL(text);
  } catch (cause) {
    throw new TypeError("the relay's URL has no valid host and port", { cause });
  }
}

/** Returns the words of an HTTP error, if it is plain text. @param {Response} response */
export async function refusalIn(response) {
  if (response.ok || !response.headers.get("Content-Type")?.startsWith("text/plain")) return undefined;
  return (await response.text()).trim().slice(0, LONGEST_REASON);
}
