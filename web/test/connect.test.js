import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, ConnectError } from "../src/index.js";

const raw = () => new DOMException("the browser's own words", "InvalidStateError");

/** A browser in which one call fails, whose UDP opens or stays silent, and whose WebSocket ends in one way. */
function browser(t, { failing, udp = "silent", socket = "blocked" }) {
  const closed = [], step = (name, result) => {
    if (name === failing) throw raw();
    return result;
  };
  globalThis.RTCPeerConnection = class extends EventTarget {
    localDescription = { sdp: "offer" };
    constructor() {
      super();
      step("RTCPeerConnection");
    }
    createDataChannel = () => step("createDataChannel", Object.assign(new EventTarget(), { readyState: udp === "open" ? "open" : "connecting" }));
    createOffer = async () => step("createOffer");
    setLocalDescription = async () => step("setLocalDescription");
    setRemoteDescription = async () => step("setRemoteDescription");
    close = () => closed.push("webrtc");
  };
  globalThis.WebSocket = class {
    constructor() {
      step("WebSocket");
      const ends = { blocked: { code: 1006 }, full: { code: 4503, reason: "the relay is full" } };
      setTimeout(() => (socket === "open" ? this.onmessage({}) : this.onclose(ends[socket])));
    }
    close = () => closed.push("websocket");
  };
  t.mock.method(globalThis, "fetch", async () => step("fetch", Response.json({ iceServers: [], output: "native", sdp: "answer" })));
  t.mock.method(globalThis, "setInterval", () => {});
  const awake = setTimeout(() => {}, 60_000); // a signal's timeout does not keep Node running
  t.after(() => clearTimeout(awake));
  return closed;
}

const join = (options) => connect("http://relay.test", { timeout: 400, ...options });
const WEBRTC_CALLS = ["RTCPeerConnection", "createDataChannel", "createOffer", "setLocalDescription", "setRemoteDescription"];

test("whichever call of the browser fails, the page gets the client's own error", async (t) => {
  for (const failing of [...WEBRTC_CALLS, "fetch", "WebSocket"]) {
    browser(t, { failing });
    await assert.rejects(join({ transport: failing === "WebSocket" ? "websocket" : "webrtc" }), (error) => {
      assert.ok(error instanceof ConnectError, failing);
      assert.deepEqual([error.code, error.cause.name], [failing === "fetch" ? "unreachable" : "unsupported", "InvalidStateError"]);
      return !/InvalidStateError|own words/.test(error.message);
    });
  }
});

test("a browser without WebRTC, or without UDP, joins on a WebSocket", async (t) => {
  for (const failing of WEBRTC_CALLS) {
    browser(t, { failing, socket: "open" });
    assert.equal((await join({ timeout: 60_000 })).transport, "websocket");
  }
  const closed = browser(t, { socket: "open" });
  assert.deepEqual([(await join({ timeout: 4000 })).transport, closed], ["websocket", ["webrtc"]]);
  browser(t, { udp: "open", socket: "open" });
  assert.equal((await join({ timeout: 60_000 })).transport, "webrtc");
});

test("with no path at all, the error names both, or has the relay's words", async (t) => {
  const closed = browser(t, { failing: "createOffer" });
  await assert.rejects(join({ timeout: 60_000 }), { code: "blocked", message: /WebRTC cannot .*, and a WebSocket does not get through/ });
  assert.deepEqual(closed, ["webrtc", "websocket"]);
  browser(t, { failing: "createOffer", socket: "full" });
  await assert.rejects(join({ timeout: 60_000 }), { code: "refused", status: 503, message: /the relay is full/ });
});

test("mistakes in the call are named", async () => {
  await assert.rejects(connect("http://relay.test:99999"), /no valid host and port/);
  await assert.rejects(join({ token: "ключ" }), { name: "ConnectError", message: /token is not valid/ });
  await assert.rejects(join({ transport: "tcp" }), /transport is tcp/);
  await assert.rejects(join({ signal: {} }), /not an AbortSignal/);
});
