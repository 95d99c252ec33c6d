// One of the three pictures, with its figures.

import { PLAYER, PROP, Stage } from "../example/stage.js";
import { distance, find, rate, tell, time, write } from "./text.js";

/** @import {Placement} from "../example/stage.js" */
/** @import {Bodies, Player, Setup, Truth} from "./types.js" */

const OWN = { hue: 150, saturation: 65, lightness: 58 }, OTHER = { hue: 200, saturation: 90, lightness: 66 };
const MOVING = { hue: 218, saturation: 30, lightness: 84 }, RESTING = { hue: 218, saturation: 18, lightness: 54 };
/** Metres of error. NEAR is about a pixel. */
const NEAR = 0.05, FAR = 1;
const STATUS = {
  joining: "Joining", playing: "Keeping up", lagging: "Lagging", off: "Visibly off", far_off: "Far off", stalled: "Stalled", disconnected: "Disconnected",
};

export class Pane {
  #root;
  #stage;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#stage = new Stage(/** @type {HTMLCanvasElement} */ (find("canvas", root)), { yaw: 0.1, pitch: 0.95 });
  }

  /**
   * Draws bodies, and a ghost of the truth for each that is out of place.
   * @param {Setup} setup @param {Truth} truth @param {Bodies} bodies @param {number} own
   */
  draw({ reach, players }, truth, bodies, own = -1) {
    const stage = this.#stage, moving = new Set(truth.moving);
    stage.clear(2.44 * reach, 2.1 * reach);
    stage.floor(reach + 0.4);
    stage.solids(bodies.flatMap((body, i) => {
      if (!body) return [];
      const pose = placement(body), half = i < players ? PLAYER : PROP;
      // A real client predicts its own body, which the stand-in leaves at the host's last word.
      if (i === own) return { pose, half, colour: OWN };
      const real = placement(truth.bodies[i] ?? body);
      const error = Math.hypot(...pose.position.map((value, axis) => value - real.position[axis]));
      if (error >= NEAR) {
        stage.line(pose.position, real.position, `hsl(${hueOf(error)} 95% 62% / 0.35)`);
        stage.outline(real, half, "rgb(230 235 242 / 0.4)");
      }
      const usual = moving.has(i) ? MOVING : RESTING;
      return { pose, half, colour: i < players ? OTHER : error < NEAR ? usual : { hue: hueOf(error), saturation: 95, lightness: 62 } };
    }));
  }

  /** @param {Truth} truth */
  describeTruth({ sent, bodies, moving }) {
    this.#write({ sent: sent ? rate(sent) : "–", bodies: `${bodies.filter(Boolean).length}`, moving: `${moving.length}` });
  }

  /** @param {Player} player @param {string} route */
  describePlayer(player, route) {
    this.#root.dataset.status = player.status;
    this.#write({
      status: STATUS[player.status],
      route: player.drops ? `${route} · dropped out ${player.drops}×` : route,
      wire: rate(player.wire),
      age: time(player.ownAge),
      error: distance(player.error),
    });
    tell(find(".notice", this.#root), noticeOf(player));
  }

  withdrawVerdict() {
    delete this.#root.dataset.status;
    this.#write({ status: "No data" });
    tell(find(".notice", this.#root), "");
  }

  /** @param {Record<string, string>} texts by class */
  #write(texts) {
    for (const [name, text] of Object.entries(texts)) write(find(`.${name}`, this.#root), text);
  }
}

/** @param {Player} player */
function noticeOf({ status, behind, reason }) {
  switch (status) {
    case "joining": return behind > 1000 ? `Joining for ${time(behind)}…` : "";
    case "stalled": return `${time(behind)} behind the host`;
    case "disconnected": return `Rejoining: ${reason}`;
    default: return "";
  }
}

/** @param {number[]} body @returns {Placement} */
function placement(body) {
  const values = body.map((value) => value / 1000);
  return { position: values.slice(0, 3), rotation: values.slice(3) };
}

/** From yellow at NEAR to red at FAR. @param {number} error */
function hueOf(error) {
  return 48 * Math.max(0, Math.log(FAR / error) / Math.log(FAR / NEAR));
}
