// The API's reasons, in words. One that is missing here is shown by its own name.
import * as format from "./format.js";

/** @param {Record<string, string>} table */
const lookUp = (table) => (/** @type {string} */ reason) => table[reason] ?? format.words(reason);

export const explainLeaving = lookUp({
  left: "Left",
  timed_out: "Timed out",
  link_failed: "Their connection failed",
  host_closed: "The host closed the connection",
  host_stopped_answering: "The host stopped answering",
  host_unreachable: "The host could not be reached",
  host_link_failed: "The connection to the host failed",
  queue_bytes: "Too slow: their queue overflowed",
  total_queue_bytes: "Held most when the relay's queues were full",
  upstream_rate: "Sent too fast",
  early_bytes: "Sent too much before the host answered",
  objects: "The host sent too many objects",
  kicked: "Kicked",
  shutdown: "The relay shut down",
  error: "An error in the relay",
});

export const explainRefusal = lookUp({
  full: "The relay is full",
  players_per_address: "Too many players at one address",
  connection_rate: "One address connects too often",
  closing: "The port is closing",
  stock_client: "The port needs relay connect",
  handshake: "The handshake was bad or unfinished",
  host_unreachable: "The host refused, or did not answer",
  max_pending: "Too many handshakes at once",
  handshake_timeout: "WebRTC did not connect in time",
  origin: "The page's origin is not allowed",
  token: "The join token is missing, wrong or expired",
  tls: "DTLS failed, or only one end has it",
  enet_settings: "The client's ENet settings differ",
});

export const explainDrop = lookUp({
  superseded: "Replaced by a newer state",
  within_tolerance: "Barely changed",
  out_of_range: "Outside the radius",
  stale: "Arrived out of date",
  expired: "Waited too long",
  refused: "Met a full queue",
  throttled: "Dropped by ENet's throttle",
  rate_limited: "The player sent too fast",
});

export const limitSources = {
  config: "from the config",
  operator: "set by an operator",
  client: "the bandwidth that the client declares",
  link: "all that the link is found to carry",
};
