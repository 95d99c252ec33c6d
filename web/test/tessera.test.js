import assert from "node:assert/strict";
import { test } from "node:test";

import { readMessage } from "../example/tessera.js";
import { hex, seeded } from "./random.js";

const FLOATS_123 = "0000803f 00000040 00004040", IDENTITY = "00".repeat(12) + "0000803f";
const TURNED = [0.18317, 0.36565, 0.54813, 0.72959], PLACE = [1.5, -2.25, 100.123];

// One of each kind: packed id, flags and body; then the id, position and rotation that it holds.
const RECORDS = [
  ["04 01 000300 80fbff 3fc800 0020", 1, PLACE, [0, Math.SQRT1_2, 0, Math.SQRT1_2]],
  ["8001 02 00000000 000080c6 0000003f 8c234ce8", 32, [0, -16384, 0.5], TURNED],
  [`01 04 ${FLOATS_123} ${IDENTITY} ${"00".repeat(56)}`, 0x40000000, [1, 2, 3], [0, 0, 0, 1]],
  [`16 60 ${FLOATS_123} ${IDENTITY} ${"00".repeat(24)}`, 0x20000005, [1, 2, 3], [0, 0, 0, 1]],
  [`03ffffff3f 08 ${FLOATS_123} ${IDENTITY}`, 0x3fffffff, [1, 2, 3], [0, 0, 0, 1]],
  [`f9ffffff0f 88 ${FLOATS_123} ${IDENTITY} 02 0040 0000 00e0 80`, 0x7ffffffe, [1, 2, 3], [0, 0, 0, 1]],
  ["08 10 983a00 1ca8ff 0e470f 8c234ce8", 2, PLACE, TURNED],
  ["0c a0 00000a 008000 0000f6 05dc765b 80 80", 3, [10, 0.5, -10], [-0.10023, 0.69974, -0.10023, -0.70019]],
];

const part = (records) => hex(`08 5b020000 61000000 03 02 ${records.length.toString(16).padStart(2, "0")}00 ${records.map(([bytes]) => bytes).join("")}`);

test("property: records of every kind read in any order, and a part cut short throws", () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = seeded(seed), chosen = Array.from({ length: 6 }, () => random.pick(RECORDS));
    const bytes = part(chosen), { tick, records } = readMessage(bytes);
    assert.deepEqual([tick, records.map(({ id }) => id)], [603, chosen.map(([, id]) => id)]);
    records.forEach(({ pose }, i) => {
      const want = [...chosen[i][2], ...chosen[i][3]], got = [...pose.position, ...pose.rotation];
      assert.ok(want.every((value, j) => Math.abs(value - got[j]) < 1e-4), `${chosen[i][0]} gave ${got}`);
    });
    assert.throws(() => readMessage(bytes.subarray(0, random.below(bytes.length))), RangeError);
  }
});

test("welcome, spawn and despawn", () => {
  assert.deepEqual(readMessage(hex("01 02000000 58020000 00")), { type: "welcome", client: 2 });
  assert.deepEqual(readMessage(hex(`02 01000040 02000000 01 50 ${FLOATS_123} ${IDENTITY}`)),
    { type: "spawn", id: 0x40000001, owner: 2, pose: { position: [1, 2, 3], rotation: [0, 0, 0, 1] } });
  assert.deepEqual(readMessage(hex("03 01000040")), { type: "despawn", id: 0x40000001 });
});
