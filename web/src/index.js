export { connect } from "./connect.js";
export { Connection, ConnectionCloseEvent, ConnectionMessageEvent } from "./connection.js";
export { ConnectError } from "./signalling.js";

/** @typedef {import("./connect.js").ConnectOptions} ConnectOptions */
/** @typedef {import("./framing.js").Delivery} Delivery */
