// A line for each player over the last half minute, on a logarithmic scale.

import { fitToScreen } from "../example/stage.js";

const SPAN_MS = 30_000, LONGEST_STEP_MS = 2000;
const SIDES = /** @type {const} */ (["direct", "relayed"]);
const MARGIN = { left: 58, right: 48, y: 7 }, LINE_HEIGHT = 13;

/** @typedef {{at: number, direct: number | null, relayed: number | null}} Sample */

export class Chart {
  #context;
  #marks;
  /** @type {Sample[]} */
  #samples = [];

  /** @param {HTMLElement} canvas @param {[number, string][]} marks the grid's values and labels, from the bottom to the top */
  constructor(canvas, marks) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ (canvas).getContext("2d"));
    this.#marks = marks;
  }

  /** @param {Sample} sample */
  add(sample) {
    this.#samples = [...this.#samples.filter(({ at }) => sample.at - at <= SPAN_MS), sample];
    const c = this.#context, style = getComputedStyle(c.canvas), right = c.canvas.clientWidth - MARGIN.right;
    fitToScreen(c);
    c.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(c, { font: `11px ${style.fontFamily}`, textBaseline: "middle", textAlign: "right", lineJoin: "round", lineWidth: 1.75 });
    for (const [value, label] of this.#marks) {
      c.fillStyle = style.getPropertyValue("--edge");
      c.fillRect(MARGIN.left, Math.round(this.#y(value)), right - MARGIN.left, 1);
      c.fillStyle = style.getPropertyValue("--dim");
      c.fillText(label, MARGIN.left - 7, this.#y(value));
    }
    c.textAlign = "left";
    let taken = -Infinity;
    for (const side of SIDES) {
      c.strokeStyle = c.fillStyle = style.getPropertyValue(`--${side}`);
      const end = this.#trace(side, (at) => right - ((sample.at - at) / SPAN_MS) * (right - MARGIN.left));
      if (end === undefined) continue;
      const aside = taken + (taken < c.canvas.clientHeight / 2 ? LINE_HEIGHT : -LINE_HEIGHT);
      taken = Math.abs(end - taken) < LINE_HEIGHT ? aside : end;
      c.fillText(side, right + 6, taken);
    }
  }

  /** Draws a line, broken where there is no figure, and returns its last height. @param {"direct" | "relayed"} side @param {(at: number) => number} x */
  #trace(side, x) {
    const c = this.#context;
    let y, previous = -Infinity;
    c.beginPath();
    for (const { at, [side]: value } of this.#samples) {
      if (value !== null) c[at - previous < LONGEST_STEP_MS ? "lineTo" : "moveTo"](x(at), y = this.#y(value));
      previous = value === null ? -Infinity : at;
    }
    c.stroke();
    return y;
  }

  /** A value beyond the grid is drawn at its edge. @param {number} value */
  #y(value) {
    const [low] = this.#marks[0], [high] = this.#marks[this.#marks.length - 1];
    const share = Math.min(Math.max(Math.log(value / low) / Math.log(high / low), 0), 1);
    return MARGIN.y + (1 - share) * (this.#context.canvas.clientHeight - 2 * MARGIN.y);
  }
}
