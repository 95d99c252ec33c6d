// The records that fill a data-channel packet: kind:u8 length:u16 body, big-endian.

/** @typedef {"reliable" | "unreliable"} Lane one of the two data channels */
/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {{kind: number, fields: number[], data: Bytes}} WireRecord */

export const RELIABLE = 1, PIECE = 2, SEQUENCED = 3, UNSEQUENCED = 4, FRAGMENT = 5, ACK = 6, PROBE = 7, ECHO = 8, CLOSE = 9;

export const HEADER_BYTES = 3;

/**
 * Each kind's lane, and the width in bytes of each field before its data.
 * @type {Record<number, {lane: Lane, widths: number[]}>}
 */
const LAYOUTS = {
  [RELIABLE]: { lane: "reliable", widths: [1] }, // channel
  [PIECE]: { lane: "reliable", widths: [1] }, // channel
  [SEQUENCED]: { lane: "unreliable", widths: [1, 2, 2] }, // channel, after, sequence
  [UNSEQUENCED]: { lane: "unreliable", widths: [1] }, // channel
  [FRAGMENT]: { lane: "unreliable", widths: [2, 2, 2] }, // id, index, count
  [ACK]: { lane: "reliable", widths: [4] }, // count
  [PROBE]: { lane: "unreliable", widths: [2] }, // id
  [ECHO]: { lane: "unreliable", widths: [2] }, // id
  [CLOSE]: { lane: "reliable", widths: [4] }, // disconnect data
};

/** The other end sent something that the protocol does not allow. */
export class ProtocolError extends Error {}

/**
 * Returns a packet of one record.
 * @param {number} kind
 * @param {number[]} fields
 * @param {Uint8Array} [data]
 * @returns {{lane: Lane, bytes: Bytes}}
 */
export function writeRecord(kind, fields, data = new Uint8Array()) {
  const { lane, widths } = LAYOUTS[kind];
  const head = widths.flatMap((width, i) => bigEndian(fields[i], width));
  return { lane, bytes: concat([[kind], bigEndian(head.length + data.length, 2), head, data]) };
}

/**
 * Yields the records of a packet, skipping those of unknown kinds.
 * @param {Lane} lane
 * @param {Bytes} packet
 * @returns {Generator<WireRecord>}
 */
export function* readRecords(lane, packet) {
  while (packet.length > 0) {
    const kind = packet[0], end = HEADER_BYTES + integer(packet.subarray(1, HEADER_BYTES));
    if (end > packet.length) throw new ProtocolError(`a record of kind ${kind} is cut short`);
    if (kind in LAYOUTS) {
      if (LAYOUTS[kind].lane !== lane) throw new ProtocolError(`a record of kind ${kind} is on the wrong data channel`);
      yield readBody(kind, packet.subarray(HEADER_BYTES, end));
    }
    packet = packet.subarray(end);
  }
}

/**
 * @param {number} kind a known one
 * @param {Bytes} body
 * @returns {WireRecord}
 */
export function readBody(kind, body) {
  let at = 0;
  const fields = LAYOUTS[kind].widths.map((width) => integer(body.subarray(at, (at += width))));
  if (at > body.length) throw new ProtocolError(`a record of kind ${kind} is cut short`);
  return { kind, fields, data: body.subarray(at) };
}

/** @param {ArrayLike<number>[]} parts @returns {Bytes} */
export function concat(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** @param {number} value @param {number} width */
function bigEndian(value, width) {
  return Array.from({ length: width }, (_, i) => (value >>> (8 * (width - 1 - i))) & 0xff);
}

/** @param {Uint8Array} bytes */
function integer(bytes) {
  return bytes.reduce((value, byte) => value * 256 + byte, 0);
}
