// Reads as much of Tessera's messages as a spectator needs: which objects exist, and their poses.

/** @typedef {{position: number[], rotation: number[]}} Pose */
/**
 * @typedef {{type: "welcome", client: number}
 *   | {type: "spawn", id: number, owner: number, pose: Pose}
 *   | {type: "despawn", id: number}
 *   | {type: "snapshot", tick: number, records: {id: number, pose: Pose}[]}
 *   | {type: "compressed"}
 *   | {type: "other"}} Message
 */

const YAW_ONLY = 0x01, WIDE = 0x02, FULL = 0x04, EXACT = 0x08, FINE = 0x10, PREDICTED = 0x40, MOTION = 0x80;

// By the low two bits of a packed id: scene objects, spawned objects, fragments.
const ID_BASES = [0, 0x40000000, 0x20000000];

/**
 * Throws a RangeError for a message that is cut short.
 * @param {Uint8Array} bytes
 * @returns {Message}
 */
export function readMessage(bytes) {
  const r = new Reader(bytes);
  switch (r.u8()) {
    case 1:
      return { type: "welcome", client: r.u32() };
    case 2: {
      const id = r.u32(), owner = r.u32();
      r.skip(r.u8()); // prefab
      return { type: "spawn", id, owner, pose: exactPose(r) };
    }
    case 3:
      return { type: "despawn", id: r.u32() };
    case 5:
    case 8: {
      const tick = r.u32();
      r.skip(6); // input acknowledgement, interval, input depth
      const records = [];
      for (let count = r.u16(); count > 0; count--) records.push({ id: packedId(r), pose: recordPose(r) });
      return { type: "snapshot", tick, records };
    }
    case 9:
      return { type: "compressed" };
    default:
      return { type: "other" };
  }
}

/** @param {Reader} r */
function packedId(r) {
  let value = 0;
  for (let shift = 0; shift < 35; shift += 7) {
    const byte = r.u8();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return (value & 3) === 3 ? r.u32() : ID_BASES[value & 3] + (value >>> 2);
  }
  throw new RangeError("an object id is longer than five bytes");
}

/**
 * The first flag that matches decides a record's kind.
 * @param {Reader} r
 * @returns {Pose}
 */
function recordPose(r) {
  const flags = r.u8();
  if (flags & (PREDICTED | FULL)) {
    const pose = exactPose(r);
    r.skip(flags & PREDICTED ? 24 : 56);
    return pose;
  }
  if (flags & MOTION) {
    const pose = flags & EXACT ? exactPose(r) : { position: fixedPoint(r, 65536), rotation: smallestThree(r.u32()) };
    skipVelocity(r);
    skipVelocity(r);
    return pose;
  }
  if (flags & FINE) return { position: fixedPoint(r, 10000), rotation: smallestThree(r.u32()) };
  if (flags & EXACT) return exactPose(r);
  return {
    position: flags & WIDE ? r.floats(3) : fixedPoint(r, 512),
    rotation: flags & YAW_ONLY ? yaw(r.i16()) : smallestThree(r.u32()),
  };
}

/** @param {Reader} r */
function exactPose(r) {
  return { position: r.floats(3), rotation: r.floats(4) };
}

/** @param {Reader} r @param {number} scale */
function fixedPoint(r, scale) {
  return [r.i24() / scale, r.i24() / scale, r.i24() / scale];
}

/** A zero velocity is the one byte 0x80. @param {Reader} r */
function skipVelocity(r) {
  if (r.u8() !== 0x80) r.skip(6);
}

/** @param {number} word */
function smallestThree(word) {
  const q = [20, 10, 0].map((shift) => (((word >>> shift) & 1023) / 1023 - 0.5) * Math.SQRT2);
  q.splice(word >>> 30, 0, Math.sqrt(Math.max(1 - Math.hypot(...q) ** 2, 0)));
  const length = Math.hypot(...q);
  return q.map((c) => c / length);
}

/** @param {number} word */
function yaw(word) {
  const half = (word / 32768) * Math.PI;
  return [0, Math.sin(half), 0, Math.cos(half)];
}

class Reader {
  #view;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Returns where the skipped bytes start. @param {number} size */
  skip(size) {
    this.#at += size;
    if (this.#at > this.#view.byteLength) throw new RangeError("the message is cut short");
    return this.#at - size;
  }

  u8() { return this.#view.getUint8(this.skip(1)); }
  u16() { return this.#view.getUint16(this.skip(2), true); }
  i16() { return this.#view.getInt16(this.skip(2), true); }
  i24() { return this.u16() | (this.#view.getInt8(this.skip(1)) << 16); }
  u32() { return this.#view.getUint32(this.skip(4), true); }

  /** @param {number} count */
  floats(count) {
    return Array.from({ length: count }, () => this.#view.getFloat32(this.skip(4), true));
  }
}
