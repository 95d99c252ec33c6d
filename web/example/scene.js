// The objects that the page knows of, and where each is between two snapshots.

/** @import {Message, Pose} from "./tessera.js" */
/** @typedef {{owner: number, spawned: boolean, tick: number, from: Pose, to: Pose, heardAt: number, movedAt: number}} Entry */
/** @typedef {"own" | "player" | "moving" | "resting"} Look */

const SNAPSHOT_MS = 50;
const RESTING_AFTER_MS = 400;
const MOTION_METRES = 0.004;
const FIRST_SPAWNED_ID = 0x40000000;

export class Scene {
  /** The newest host tick heard of. */
  tick = 0;
  #client = 0;
  /** @type {Map<number, Entry>} */
  #entries = new Map();

  /** @param {Message} message @param {number} now milliseconds */
  apply(message, now) {
    switch (message.type) {
      case "welcome":
        this.#client = message.client;
        break;
      case "spawn":
        this.#add(message.id, message.pose, message.owner);
        break;
      case "despawn":
        this.#entries.delete(message.id);
        break;
      case "snapshot":
        this.tick = Math.max(this.tick, message.tick);
        for (const { id, pose } of message.records) this.#move(id, pose, message.tick, now);
    }
  }

  /** @param {number} now @returns {{id: number, pose: Pose, look: Look}[]} */
  shown(now) {
    return Array.from(this.#entries, ([id, entry]) => ({ id, pose: poseAt(entry, now), look: this.#look(entry, now) }));
  }

  /** @param {number} id @param {Pose} pose @param {number} owner */
  #add(id, pose, owner) {
    const spawned = id >= FIRST_SPAWNED_ID;
    this.#entries.set(id, { owner, spawned, tick: 0, from: pose, to: pose, heardAt: -Infinity, movedAt: -Infinity });
  }

  /** @param {number} id @param {Pose} pose @param {number} tick @param {number} now */
  #move(id, pose, tick, now) {
    // A game has its scene objects from its own files. This page meets them in snapshots.
    if (id < FIRST_SPAWNED_ID && !this.#entries.has(id)) this.#add(id, pose, 0);
    const entry = this.#entries.get(id);
    if (!entry || tick < entry.tick) return;
    if (Math.hypot(...pose.position.map((p, i) => p - entry.to.position[i])) > MOTION_METRES) entry.movedAt = now;
    Object.assign(entry, { tick, from: poseAt(entry, now), to: pose, heardAt: now });
  }

  /** @param {Entry} entry @param {number} now @returns {Look} */
  #look(entry, now) {
    if (entry.spawned) return entry.owner === this.#client ? "own" : "player";
    return now - entry.movedAt < RESTING_AFTER_MS ? "moving" : "resting";
  }
}

/** @param {Entry} entry @param {number} now @returns {Pose} */
function poseAt({ from, to, heardAt }, now) {
  const share = Math.max((now - heardAt) / SNAPSHOT_MS, 0);
  if (share >= 1) return to;
  // q and −q are one rotation: blend towards the nearer.
  const sign = from.rotation.reduce((dot, c, i) => dot + c * to.rotation[i], 0) < 0 ? -1 : 1;
  const blend = from.rotation.map((c, i) => c + (sign * to.rotation[i] - c) * share);
  const length = Math.hypot(...blend);
  return {
    position: from.position.map((p, i) => p + (to.position[i] - p) * share),
    rotation: blend.map((c) => c / length),
  };
}
