// The HTTP half of joining.

const VERSION = 1;
const LONGEST_REASON = 300;

/** Joining failed. The message says why, in words for a player. */
export class ConnectError extends Error {
  /** @param {string} message @param {{status?: number, cause?: unknown}} [details] */
  constructor(message, { status, ...options } = {}) {
    super(message, options);
    this.name = "ConnectError";
    /** The HTTP status of a refusal. */
    this.status = status;
  }
}

export class Signalling {
  #url;
  #headers;
  #signal;

  /** @param {string | URL} listener @param {string | undefined} token @param {AbortSignal} signal */
  constructor(listener, token, signal) {
    if (!/^https?:\/\/./i.test(String(listener))) {
      throw new TypeError("the relay's URL must start with http:// or https://");
    }
    this.#url = new URL(listener);
    this.#url.pathname = this.#url.pathname.replace(/\/*$/, "/connect");
    this.#headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    this.#signal = signal;
  }

  /** The STUN and TURN servers that the operator configured. @returns {Promise<RTCIceServer[]>} */
  async iceServers() {
    return this.#request(this.#url, { headers: this.#headers }, "iceServers");
  }

  /** What the listener sends. It is no secret, so the token stays out. @returns {Promise<"native" | "frames">} */
  async output() {
    return this.#request(new URL("output", this.#url), {}, "output");
  }

  /** @param {string} sdp an offer @param {number} data @param {number} channels @returns {Promise<string>} */
  async answer(sdp, data, channels) {
    const body = JSON.stringify({ version: VERSION, sdp, data, channels });
    return this.#request(this.#url, { method: "POST", headers: this.#headers, body }, "sdp");
  }

  /** @param {URL} url @param {RequestInit} request @param {string} field of the JSON that comes back */
  async #request(url, request, field) {
    const { origin } = url;
    const response = await fetch(url, { ...request, signal: this.#signal }).catch((cause) => {
      if (this.#signal.aborted) throw new ConnectError(`the relay at ${origin} did not answer in time`, { cause });
      // A browser does not tell a page which of these it was.
      throw new ConnectError(`the relay at ${origin} is unreachable, or does not allow this page's origin`, { cause });
    });
    const { ok, status } = response, reason = await refusalIn(response);
    if (reason !== undefined) throw new ConnectError(`the relay refused: ${reason}`, { status });
    const body = await response.json().catch(() => undefined);
    if (!ok || !body?.[field]) throw new ConnectError(`${origin} does not answer as a relay (HTTP ${status})`, { status });
    return body[field];
  }
}

/** Returns the words of an HTTP error, if it is plain text. @param {Response} response */
export async function refusalIn(response) {
  if (response.ok || !response.headers.get("Content-Type")?.startsWith("text/plain")) return undefined;
  return (await response.text()).trim().slice(0, LONGEST_REASON);
}
