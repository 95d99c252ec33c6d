import assert from "node:assert/strict";
import { test } from "node:test";

import { FRAGMENTED_BYTES, Framing, UNRELIABLE_BYTES } from "../src/framing.js";
import { concat, FRAGMENT, PIECE, RELIABLE, SEQUENCED, UNSEQUENCED, writeRecord } from "../src/records.js";
import { hex, seeded } from "./random.js";

const LIMIT = 100_000;
const framing = () => new Framing(3, LIMIT);
const receive = (receiver, packets) => packets.flatMap(({ lane, bytes }) => receiver.unpack(lane, bytes).messages);
const firstBytes = (messages) => messages.map(({ data }) => data[0]);

test("records are laid out as the protocol says", () => {
  const sender = framing();
  assert.deepEqual(sender.pack(hex("aa"), 2, "reliable"), [{ lane: "reliable", bytes: hex("01 0002 02 aa") }]);
  assert.deepEqual(sender.pack(hex("bb"), 2, "sequenced"), [{ lane: "unreliable", bytes: hex("03 0006 02 0001 0001 bb") }]);
  assert.deepEqual(sender.pack(hex(""), 1, "unsequenced"), [{ lane: "unreliable", bytes: hex("04 0001 01") }]);
  assert.deepEqual(sender.packClose(0xfeedbeef), { lane: "reliable", bytes: hex("09 0004 feedbeef") });
});

test("a probe is echoed, an unknown record skipped, and one ack counts a packet's messages and its close", () => {
  assert.deepEqual(framing().unpack("unreliable", hex("63 0001 ff  07 0002 1234")).replies, [{ lane: "unreliable", bytes: hex("08 0002 1234") }]);
  const { messages, replies, closed } = framing().unpack("reliable", hex("01 0002 00 01  09 0004 ffffffff  01 0002 00 02"));
  assert.deepEqual([firstBytes(messages), closed], [[1], 0xffffffff]);
  assert.deepEqual(replies, [{ lane: "reliable", bytes: hex("06 0004 00000002") }]);
});

test("a sequenced message waits for the reliable one before it, on its own channel only", () => {
  const sender = framing(), receiver = framing();
  const stale = sender.pack(hex("00"), 0, "sequenced");
  const spawn = sender.pack(hex("01"), 0, "reliable");
  const later = [...sender.pack(hex("02"), 0, "sequenced"), ...sender.pack(hex("03"), 1, "sequenced")];
  assert.deepEqual(firstBytes(receive(receiver, [...later, ...spawn, ...stale, ...later])), [3, 1, 2]);
});

test("only the newest 256 early messages are held", () => {
  const sender = framing(), receiver = framing();
  const late = sender.pack(hex(""), 0, "reliable");
  for (let i = 0; i < 300; i++) receive(receiver, sender.pack(Uint8Array.of(i), 0, "sequenced"));
  const held = receive(receiver, late).slice(1);
  assert.deepEqual([held.length, held[0].data[0]], [256, 44]);
});

test("both counters wrap", () => {
  const sender = framing(), receiver = framing();
  let delivered = 0;
  for (let i = 0; i < 66_000; i++) {
    for (const [channel, delivery] of [[0, "sequenced"], [1, "reliable"], [1, "sequenced"]]) {
      delivered += receive(receiver, sender.pack(new Uint8Array(), channel, delivery)).length;
    }
  }
  assert.equal(delivered, 3 * 66_000);
});

test("faults are named, and the messages before them are kept", () => {
  for (const [lane, packet, fault] of [
    ["reliable", "01", /cut short/],
    ["reliable", "01 0005 00", /cut short/],
    ["reliable", "09 0002 0000", /cut short/],
    ["reliable", "04 0001 00", /wrong data channel/],
    ["reliable", "01 0001 03", /channel 3 of 3/],
    ["reliable", "06 0004 00000001", /never sent/],
    ["unreliable", "05 0006 0000 0002 0002", /number 2 of 2/],
    ["unreliable", "05 0008 0000 0000 0001 01 00", /hold a record of kind 1/],
  ]) {
    const good = writeRecord(lane === "reliable" ? RELIABLE : UNSEQUENCED, [0], hex("07")).bytes;
    const arrival = framing().unpack(lane, concat([good, hex(packet)]));
    assert.match(arrival.fault, fault);
    assert.deepEqual(firstBytes(arrival.messages), [7]);
  }
});

test("neither pieces nor fragments grow past the limit", () => {
  const part = new Uint8Array(10_000);
  for (const record of [() => writeRecord(PIECE, [0], part), (i) => writeRecord(FRAGMENT, [0, i, 99], part)]) {
    const receiver = framing();
    const faults = Array.from({ length: 11 }, (_, i) => receiver.unpack(record(i).lane, record(i).bytes).fault);
    assert.equal(faults.findIndex(Boolean), 10);
  }
});

test("property: ENet's promises hold under loss and reordering", () => {
  for (let seed = 0; seed < 100; seed++) {
    const random = seeded(seed), sender = framing(), receiver = framing();
    const sent = [], arrived = [], flight = { reliable: [], unreliable: [] };
    const land = (lane) => {
      const [packet] = flight[lane].splice(lane === "reliable" ? 0 : random.below(flight[lane].length), 1);
      if (!packet || (lane === "unreliable" && random.below(5) === 0)) return;
      const { messages, replies, fault } = receiver.unpack(lane, packet);
      assert.equal(fault, undefined);
      arrived.push(...messages);
      receive(sender, replies);
    };
    for (let number = 0; number < 100; number++) {
      const data = random.bytes(random.pick([1, 9, 9, 9, 9, 9, UNRELIABLE_BYTES, UNRELIABLE_BYTES + 1, 16_380, 16_381]));
      data[0] = number;
      const channel = random.below(3), asked = random.pick(["reliable", "sequenced", "unsequenced"]);
      sent.push({ data, channel, delivery: data.length > FRAGMENTED_BYTES ? "reliable" : asked });
      for (const { lane, bytes } of sender.pack(data, channel, asked)) {
        assert.ok(bytes.length <= (lane === "reliable" ? 16_384 : 1156));
        flight[lane].push(bytes);
      }
      land(random.pick(["reliable", "unreliable"]));
    }
    while (flight.reliable.length + flight.unreliable.length > 0) land(random.pick(["reliable", "unreliable"]));

    for (const message of arrived) assert.deepEqual(message, sent[message.data[0]], `seed ${seed}`);
    const reliable = (messages) => firstBytes(messages.filter(({ delivery }) => delivery === "reliable"));
    assert.deepEqual(reliable(arrived), reliable(sent), `seed ${seed}`);
    assert.ok(arrived.some(({ delivery }) => delivery === "sequenced"), `seed ${seed}`);
    for (const channel of [0, 1, 2]) {
      const ordered = firstBytes(arrived.filter((m) => m.channel === channel && m.delivery !== "unsequenced"));
      assert.ok(ordered.every((number, i) => i === 0 || number > ordered[i - 1]), `seed ${seed}: ${ordered}`);
    }
    assert.equal(sender.awaited, 0);
  }
});

test("property: fragments join in any order, and only when all are there", () => {
  for (let seed = 0; seed < 100; seed++) {
    const random = seeded(seed), receiver = framing();
    const data = random.bytes(2000 + random.below(9000)), whole = concat([[SEQUENCED, 1, 0, 0, 0, 1], data]);
    const count = Math.ceil(whole.length / 1000);
    const parts = Array.from({ length: count }, (_, i) => writeRecord(FRAGMENT, [seed, i, count], whole.subarray(i * 1000, (i + 1) * 1000)));
    while (parts.length > 1) {
      const [part] = parts.splice(random.below(parts.length), 1);
      assert.deepEqual(receive(receiver, [part, part]), [], `seed ${seed}`);
    }
    assert.deepEqual(receive(receiver, parts), [{ data, channel: 1, delivery: "sequenced" }], `seed ${seed}`);
  }
});

test("property: any bytes give messages within the limits, or a fault", () => {
  const random = seeded(1), receiver = new Framing(3, 8);
  let faults = 0, delivered = 0;
  for (let i = 0; i < 30_000; i++) {
    const body = random.bytes(random.below(16)).map((byte) => (random.below(8) ? byte % 4 : byte));
    const packet = concat([[random.below(11), 0, body.length], body]).subarray(0, random.below(40));
    const { messages, fault } = receiver.unpack(random.pick(["reliable", "unreliable"]), packet);
    assert.ok(messages.every(({ data, channel }) => data.length <= 8 && channel < 3));
    faults += Boolean(fault);
    delivered += messages.length;
  }
  assert.ok(faults > 100 && delivered > 100);
});

test("an unreliable message that ENet could carry in one datagram keeps its mode", () => {
  for (const size of [UNRELIABLE_BYTES, UNRELIABLE_BYTES + 1, 1300, FRAGMENTED_BYTES]) {
    for (const delivery of ["sequenced", "unsequenced"]) {
      const data = Uint8Array.from({ length: size }, (_, i) => i), receiver = new Framing(1, size);
      const arrived = new Framing(1, size).pack(data, 0, delivery).flatMap(({ lane, bytes }) => receiver.unpack(lane, bytes).messages);
      assert.deepEqual(arrived, [{ data, channel: 0, delivery }]);
    }
  }
});
