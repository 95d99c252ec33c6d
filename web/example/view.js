// Shows the objects of a scene on a floor that grows to hold them.

import { PLAYER, PROP, Stage } from "./stage.js";

/** @import {Pose} from "./tessera.js" */
/** @import {Look} from "./scene.js" */
/** @import {Colour} from "./stage.js" */

/** @type {Record<Look, {half: number[], colour: Colour}>} */
const LOOKS = {
  own: { half: PLAYER, colour: { hue: 150, saturation: 65, lightness: 58 } },
  player: { half: PLAYER, colour: { hue: 200, saturation: 90, lightness: 66 } },
  moving: { half: PROP, colour: { hue: 32, saturation: 95, lightness: 62 } },
  resting: { half: PROP, colour: { hue: 218, saturation: 18, lightness: 58 } },
};

export class View {
  #stage;
  /** Metres from the centre of the floor to its edge. */
  #reach = 4;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#stage = new Stage(canvas, { yaw: 0.6, pitch: 0.55 });
  }

  /** @param {{pose: Pose, look: Look}[]} objects */
  draw(objects) {
    for (const { pose: { position: [x, , z] } } of objects) {
      const distance = Math.max(Math.abs(x), Math.abs(z));
      if (Number.isFinite(distance)) this.#reach = Math.max(this.#reach, Math.ceil(distance + 0.5));
    }
    this.#stage.clear(3 * this.#reach, 1.9 * this.#reach);
    this.#stage.floor(this.#reach);
    this.#stage.solids(objects.map(({ pose, look }) => ({ pose, ...LOOKS[look] })));
  }
}
