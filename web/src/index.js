export { connect } from "./connect.js";
export { Connection, ConnectionCloseEvent, ConnectionMessageEvent } from "./connection.js";
export { ConnectError } from "./errors.js";

/** @typedef {import("./connect.js").ConnectOptions} ConnectOptions */
/** @typedef {import("./errors.js").CloseCode} CloseCode */
/** @typedef {import("./errors.js").ConnectErrorCode} ConnectErrorCode */
/** @typedef {import("./link.js").Transport} Transport */
/** @typedef {import("./framing.js").Delivery} Delivery */
