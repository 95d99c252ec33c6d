// What the client tells a page when something goes wrong. A browser's own error is only ever the `cause`.

/**
 * Why joining failed.
 * @typedef {"unreachable" | "timeout" | "refused" | "not-a-relay" | "blocked" | "decoder" | "unsupported"} ConnectErrorCode
 */
/**
 * How a connection ended. The first two are goodbyes.
 * @typedef {"left" | "closed" | "dropped" | "timeout" | "protocol" | "failed"} CloseCode
 */

/** Joining failed. The message says why, in words for a player. */
export class ConnectError extends Error {
  /** @param {string} message @param {{code?: ConnectErrorCode, status?: number, cause?: unknown}} [details] */
  constructor(message, { code = "refused", status, ...options } = {}) {
    super(message, options);
    this.name = "ConnectError";
    /** The kind of failure, for a page that has words of its own. */
    this.code = code;
    /** The HTTP status of a refusal. */
    this.status = status;
  }
}

/**
 * Returns an error that is the client's own, or wraps one that is not.
 * @param {unknown} cause @param {ConnectErrorCode} code @param {string} message
 */
export function own(cause, code, message) {
  return cause instanceof ConnectError ? cause : new ConnectError(message, { code, cause });
}
