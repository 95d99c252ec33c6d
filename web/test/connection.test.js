import assert from "node:assert/strict";
import { test } from "node:test";

import { Connection } from "../src/connection.js";
import { FramesLink } from "../src/frames.js";
import { Framing } from "../src/framing.js";
import { ChannelLink } from "../src/link.js";
import { hex } from "./random.js";

/** A data channel on a path that carries nothing away. */
class StalledLane extends EventTarget {
  readyState = "open";
  bufferedAmount = 0;

  send(bytes) {
    this.bufferedAmount += bytes.length;
  }

  receive(text) {
    this.dispatchEvent(new MessageEvent("message", { data: hex(text).buffer }));
  }
}

function open(t) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const lanes = { reliable: new StalledLane(), unreliable: new StalledLane() };
  const peer = { lanes, close: t.mock.fn() };
  const connection = new Connection(new ChannelLink(peer, new Framing(2, 1000)), 2), events = [];
  for (const type of ["message", "close"]) connection.addEventListener(type, (event) => events.push(event));
  return { connection, lanes, peer, events };
}

test("last words that come before the page listens are kept, in order", (t) => {
  const { connection, lanes, events } = open(t);
  lanes.reliable.receive("01 0002 00 aa  09 0004 00000007");
  lanes.reliable.dispatchEvent(new Event("close"));
  assert.equal(events.length, 0);
  connection.release();
  assert.deepEqual(events.map(({ type, data }) => [type, data]), [["message", hex("aa")], ["close", 7]]);
});

test("a full buffer drops unreliable messages and refuses reliable ones", (t) => {
  const { connection } = open(t);
  while (connection.send(new Uint8Array(1000), { delivery: "sequenced" })) assert.ok(connection.bufferedAmount < 70_000);
  for (let i = 0; i < 7; i++) assert.ok(connection.send(new Uint8Array(1 << 20)));
  const buffered = connection.bufferedAmount;
  assert.throws(() => connection.send(new Uint8Array(1 << 20)), { name: "QuotaExceededError" });
  assert.deepEqual([connection.bufferedAmount, connection.state], [buffered, "open"]);
});

test("mistakes in a call are named", (t) => {
  const { connection } = open(t);
  assert.throws(() => connection.send("text"), /ArrayBuffer or a typed array/);
  assert.throws(() => connection.send(hex(""), { channel: 2 }), /channel is 2: .* 0 to 1/);
  assert.throws(() => connection.send(hex(""), { delivery: "fast" }), /delivery is fast/);
  assert.throws(() => connection.close(-1), /data is -1/);
});

test("a divisor is refused where no frames travel", (t) => {
  const { connection, lanes } = open(t);
  assert.throws(() => connection.setDivisor(7, 4), { name: "NotSupportedError", message: /output: frames/ });
  assert.equal(lanes.reliable.bufferedAmount, 0);
});

test("a divisor reaches the program with every bit of its id, or its mistake is named", () => {
  const requests = [], program = { setDivisor: (...request) => requests.push(request) > 0, hasRoom: () => true, flush() {} };
  const carrier = { writable: true, hasRoom: () => true };
  const connection = new Connection(new FramesLink(carrier, program), 2);
  program.page.joined(true);
  assert.ok(connection.setDivisor(7, 4) && connection.setDivisor(2n ** 63n + 5n, 255) && connection.clearDivisor(-2));
  for (const divisor of [0, 256, 1.5]) assert.throws(() => connection.setDivisor(7, divisor), /divisor is .* 1 to 255/);
  for (const id of ["7", 2 ** 53, 2n ** 64n]) assert.throws(() => connection.clearDivisor(id), /id is/);
  carrier.hasRoom = () => false;
  assert.throws(() => connection.clearDivisor(7), { name: "QuotaExceededError" });
  carrier.writable = false;
  assert.equal(connection.setDivisor(7, 2), false);
  assert.deepEqual(requests, [[0, 7, 4], [2 ** 31, 5, 255], [2 ** 32 - 1, 2 ** 32 - 2, 0]]);
});

function openFrames(t) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const calls = [], note = (name) => () => calls.push(name) > 0;
  const program = { send: note("send"), flush: note("flush"), close: note("close"), end: () => program.page.ended(""), hasRoom: () => true, buffered: () => 7 };
  const lanes = { reliable: new StalledLane(), unreliable: new StalledLane() };
  const carrier = new ChannelLink({ lanes, close() {} }, new Framing(2, 1000));
  const connection = new Connection(new FramesLink(carrier, program), 2);
  connection.release();
  return { connection, program, lanes, calls };
}

test("what a page sends in one go is flushed once, with no timer", async (t) => {
  const { connection, calls } = openFrames(t);
  for (const count of [3, 1]) {
    for (let i = 0; i < count; i++) connection.send(hex("aa"));
    await null;
  }
  assert.deepEqual(calls, ["send", "send", "send", "flush", "send", "flush"]);
});

test("what waits in the program counts as buffered, and can fill the buffer", (t) => {
  const { connection, program, lanes } = openFrames(t);
  lanes.unreliable.bufferedAmount = 30;
  assert.equal(connection.bufferedAmount, 37);
  program.hasRoom = () => false;
  assert.equal(connection.send(hex("aa"), { delivery: "sequenced" }), false);
  assert.throws(() => connection.send(hex("aa")), { name: "QuotaExceededError" });
});

test("a close waits for the program's last messages, but not for ever", async (t) => {
  const { connection, lanes, calls } = openFrames(t);
  const ending = new Promise((resolve) => connection.addEventListener("close", resolve));
  connection.close(1);
  assert.deepEqual([connection.send(hex("aa")), calls, lanes.reliable.bufferedAmount], [false, ["close"], 0]);
  t.mock.timers.tick(5000);
  assert.match((await ending).reason, /did not confirm the close/);
});

test("a close that is never confirmed fails, and frees the peer connection", async (t) => {
  const { connection, peer, events } = open(t);
  connection.release();
  const closed = connection.close(1);
  assert.equal(connection.send(hex("aa")), false);
  t.mock.timers.tick(5000);
  await closed;
  t.mock.timers.tick(1);
  assert.deepEqual([events.length, events[0].failed, peer.close.mock.callCount()], [1, true, 1]);
});

test("a broken packet ends the connection with the reason", (t) => {
  const { connection, lanes, events } = open(t);
  connection.release();
  lanes.unreliable.receive("04 0001 05");
  assert.match(events[0].reason, /broke the protocol: a message names channel 5 of 2/);
});

test("a channel that closes under a send loses no last words, and the browser's error stays inside", (t) => {
  for (const [last, code] of [["09 0004 00000007", "closed"], ["", "dropped"]]) {
    const { connection, lanes, events } = open(t);
    connection.release();
    lanes.reliable.send = () => {
      throw new DOMException("readyState is not 'open'", "InvalidStateError");
    };
    assert.equal(connection.send(hex("aa")), false);
    lanes.reliable.receive(`01 0002 00 bb ${last}`);
    t.mock.timers.tick(5000);
    assert.deepEqual(events.map((event) => event.code ?? event.data), [hex("bb"), code]);
    assert.doesNotMatch(events[1].reason, /Error|readyState/);
    t.mock.timers.reset();
  }
});
