// Turns messages into data-channel packets and back. It does no I/O and has no clock.

import { Ordering, Position } from "./ordering.js";
import { checkSize, Joiner, Reassembly } from "./pieces.js";
import {
  ACK, CLOSE, ECHO, FRAGMENT, PIECE, PROBE, RELIABLE, SEQUENCED, UNSEQUENCED,
  concat, HEADER_BYTES, ProtocolError, readBody, readRecords, writeRecord,
} from "./records.js";

/** @import {Bytes, Lane, WireRecord} from "./records.js" */
/** @typedef {"reliable" | "sequenced" | "unsequenced"} Delivery */
/** @typedef {{data: Bytes, channel: number, delivery: Delivery}} Message */
/** @typedef {{lane: Lane, bytes: Bytes}} Packet */
/**
 * What one packet brought.
 * @typedef {object} Arrival
 * @property {Message[]} messages
 * @property {Packet[]} replies to send at once
 * @property {number} [closed] the disconnect data, if the other end has closed
 * @property {string} [fault] how the other end broke the protocol, after the messages
 */

/** In the order of the relay's own numbers. @type {Delivery[]} */
export const DELIVERIES = ["reliable", "sequenced", "unsequenced"];
/** The most that fits one datagram beside the largest header, as on the relay. */
export const UNRELIABLE_BYTES = 1142;
/** ENet's largest MTU: up to this size an unreliable message stays so, in fragments. */
export const FRAGMENTED_BYTES = 4096;
const PIECE_BYTES = 16380;
/** The kind and fields that fragments carry before a message's data. */
const FRAGMENTED_HEADER_BYTES = 6;

/**
 * An unreliable message that is too large for any ENet datagram travels reliably, as on ENet.
 * @param {Delivery} delivery @param {number} size
 * @returns {Lane}
 */
export function laneOf(delivery, size) {
  return delivery === "reliable" || size > FRAGMENTED_BYTES ? "reliable" : "unreliable";
}

export class Framing {
  /** Reliable messages and closes that have been packed and not acknowledged. */
  awaited = 0;
  #acknowledged = 0;
  #received = 0;
  #fragmentID = 0;
  #limit;
  #sent;
  #ordering;
  #pieces;
  #fragments;

  /** @param {number} channels @param {number} maxMessageBytes to receive */
  constructor(channels, maxMessageBytes) {
    this.#limit = maxMessageBytes;
    this.#sent = Array.from({ length: channels }, () => new Position());
    this.#ordering = new Ordering(channels);
    this.#pieces = new Joiner(maxMessageBytes);
    this.#fragments = new Reassembly(maxMessageBytes + FRAGMENTED_HEADER_BYTES);
  }

  /** @param {Uint8Array} data @param {number} channel @param {Delivery} delivery @returns {Packet[]} */
  pack(data, channel, delivery) {
    const position = this.#sent[channel];
    if (laneOf(delivery, data.length) === "reliable") {
      const packets = [];
      for (; data.length > PIECE_BYTES; data = data.subarray(PIECE_BYTES)) {
        packets.push(writeRecord(PIECE, [channel], data.subarray(0, PIECE_BYTES)));
      }
      position.passReliable();
      this.awaited++;
      return [...packets, writeRecord(RELIABLE, [channel], data)];
    }
    if (delivery === "sequenced") position.passSequenced();
    const record = delivery === "sequenced"
      ? writeRecord(SEQUENCED, [channel, position.after, position.sequence], data)
      : writeRecord(UNSEQUENCED, [channel], data);
    return data.length > UNRELIABLE_BYTES ? this.#fragment(record.bytes) : [record];
  }

  /** @param {Bytes} record @returns {Packet[]} */
  #fragment(record) {
    const whole = concat([[record[0]], record.subarray(HEADER_BYTES)]), count = Math.ceil(whole.length / UNRELIABLE_BYTES), id = this.#fragmentID++;
    return Array.from({ length: count }, (_, i) => writeRecord(FRAGMENT, [id, i, count], whole.subarray(i * UNRELIABLE_BYTES, (i + 1) * UNRELIABLE_BYTES)));
  }

  /** @param {number} data @returns {Packet} */
  packClose(data) {
    this.awaited++;
    return writeRecord(CLOSE, [data]);
  }

  /** @param {Lane} lane @param {Bytes} packet @returns {Arrival} */
  unpack(lane, packet) {
    /** @type {Arrival} */
    const arrival = { messages: [], replies: [] };
    const before = this.#received;
    try {
      for (const record of readRecords(lane, packet)) {
        this.#take(record, arrival);
        if (arrival.closed !== undefined) break;
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      arrival.fault = error.message;
    }
    if (this.#received !== before) arrival.replies.push(writeRecord(ACK, [this.#received]));
    return arrival;
  }

  /** @param {WireRecord} record @param {Arrival} arrival */
  #take(record, arrival) {
    const { kind, fields, data } = record;
    switch (kind) {
      case FRAGMENT: {
        const whole = this.#fragments.add(fields[0], fields[1], fields[2], data);
        if (!whole?.length) break;
        if (whole[0] !== SEQUENCED && whole[0] !== UNSEQUENCED) throw new ProtocolError(`fragments hold a record of kind ${whole[0]}`);
        this.#take(readBody(whole[0], whole.subarray(1)), arrival);
        break;
      }
      case ACK: {
        const fresh = (fields[0] - this.#acknowledged) >>> 0;
        if (fresh > this.awaited) throw new ProtocolError("an ack counts messages that were never sent");
        this.awaited -= fresh;
        this.#acknowledged = fields[0];
        break;
      }
      case PROBE:
        arrival.replies.push(writeRecord(ECHO, fields));
        break;
      case ECHO:
        break;
      case CLOSE:
        this.#received++;
        arrival.closed = fields[0];
        break;
      default:
        arrival.messages.push(...this.#deliverable(record));
    }
  }

  /** @param {WireRecord} record @returns {Message[]} */
  #deliverable({ kind, fields: [channel, after, sequence], data }) {
    if (channel >= this.#sent.length) throw new ProtocolError(`a message names channel ${channel} of ${this.#sent.length}`);
    checkSize(data.length, this.#limit);
    if (kind === UNSEQUENCED) return [{ data: data.slice(), channel, delivery: "unsequenced" }];
    if (kind === SEQUENCED) return this.#ordering.sequenced({ data: data.slice(), channel, delivery: "sequenced" }, after, sequence);
    this.#pieces.add(data);
    if (kind === PIECE) return [];
    this.#received++;
    return this.#ordering.reliable({ data: this.#pieces.take(), channel, delivery: "reliable" });
  }
}
