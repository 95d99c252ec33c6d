// One player's objects, from above.
import { blank, colour, trace } from "./dom.js";
import * as format from "./format.js";
import { bandOf } from "./scales.js";

/**
 * @import { GameObject, World } from "./api.js"
 * @typedef {{object: GameObject, x: number, y: number}} Mark
 */

const padding = 26;
const smallestView = 4; // metres
const strays = 0.01; // the share at each edge that may be left out, such as objects falling for ever

const dot = (/** @type {number[]} */ a, /** @type {number[]} */ b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (/** @type {number[]} */ a, /** @type {number[]} */ b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** Lays the objects out in metres. A game that stands in one upright plane is seen from the side. @param {World} world @returns {Mark[]} */
function project({ up, objects }) {
  const placed = objects.flatMap((object) => (object.position ? [{ object, at: object.position }] : []));
  const right = Math.abs(up[0]) > 0.5 ? [0, 1, 0] : [1, 0, 0];
  const level = cross(right, up);
  const down = placed.every(({ at }) => dot(at, level) === 0) ? up.map((part) => -part) : level;
  return placed.map(({ object, at }) => ({ object, x: dot(at, right), y: dot(at, down) }));
}

/** @param {number[]} values @param {number[]} kept those that must be in view */
function extent(values, kept) {
  const sorted = Float64Array.from(values).sort();
  const skipped = Math.floor(sorted.length * strays);
  const [low, high] = [Math.min(sorted[skipped], ...kept), Math.max(sorted[sorted.length - 1 - skipped], ...kept)];
  return { middle: (low + high) / 2, size: Math.max(high - low, smallestView) };
}

export class WorldMap {
  /** @type {{x: number, y: number, zoom: number} | null} in metres, and pixels a metre */
  #view = null;
  /** @type {Mark[]} in pixels */
  #marks = [];

  reset() {
    this.#view = null;
  }

  /** Returns the object at a pixel. @param {number} x @param {number} y */
  objectAt(x, y) {
    let [found, nearest] = [/** @type {GameObject | undefined} */ (undefined), 12];
    for (const mark of this.#marks) {
      const distance = Math.hypot(mark.x - x, mark.y - y);
      if (distance < nearest) [found, nearest] = [mark.object, distance];
    }
    return found;
  }

  /** Returns the next object in a direction, or without one to start from, the player's. @param {string} key @param {number[]} direction */
  objectBeyond(key, [dx, dy]) {
    const from = this.#marks.find(({ object }) => object.key === key);
    if (!from) return (this.#marks.find(({ object }) => object.anchor) ?? this.#marks[0])?.object;
    let [found, nearest] = [from.object, Infinity];
    for (const { object, x, y } of this.#marks) {
      const ahead = (x - from.x) * dx + (y - from.y) * dy, aside = Math.abs((x - from.x) * dy - (y - from.y) * dx);
      if (ahead > 0 && ahead + 2 * aside < nearest) [found, nearest] = [object, ahead + 2 * aside];
    }
    return found;
  }

  /** @param {World} world @param {import("./scales.js").Scale} scale @param {string[]} ringed the keys of objects */
  draw(world, scale, ringed) {
    const { pen, width, height } = blank("#map");
    const marks = project(world);
    this.#marks = [];
    if (width <= 2 * padding) return;
    if (marks.length === 0) {
      pen.fillStyle = colour("dim");
      pen.textAlign = "center";
      pen.fillText("No object has a position.", width / 2, height / 2);
      return;
    }
    const view = this.#frame(marks, world.radius ?? 0, width, height);
    const origin = { x: width / 2 - view.x * view.zoom, y: height / 2 - view.y * view.zoom };
    this.#marks = marks.map(({ object, x, y }) => ({ object, x: origin.x + x * view.zoom, y: origin.y + y * view.zoom }));
    const cell = format.roundUp(40 / view.zoom);
    drawGrid(pen, origin, cell * view.zoom, width, height);

    const anchor = this.#marks.find(({ object }) => object.anchor);
    const reach = anchor && world.radius ? world.radius * view.zoom : Infinity;
    if (anchor && world.radius) drawRadius(pen, anchor, reach, `radius ${format.length(world.radius)}`);
    const size = Math.min(Math.max(0.16 * Math.sqrt((width * height) / marks.length), 1.3), 4.5);
    const banded = this.#marks.map((mark) => ({ ...mark, band: bandOf(scale, mark.object) })).sort((a, b) => a.band - b.band);
    pen.strokeStyle = colour("dim");
    for (const { object, x, y, band } of banded) {
      pen.globalAlpha = anchor && Math.hypot(x - anchor.x, y - anchor.y) > reach ? 0.4 : 1;
      pen.fillStyle = scale.bands[band].colour;
      circle(pen, x, y, object.missing ? size - 0.5 : size);
      pen[object.missing ? "stroke" : "fill"]();
    }
    pen.globalAlpha = 1;
    pen.fillStyle = pen.strokeStyle = colour("text");
    pen.lineWidth = 1.5;
    for (const { object, x, y } of this.#marks.filter(({ object }) => object.anchor || ringed.includes(object.key))) {
      circle(pen, x, y, 9);
      pen.stroke();
      circle(pen, x, y, 5);
      if (object.anchor) pen.fill();
    }
    drawScaleBar(pen, cell * view.zoom, format.length(cell), height);
  }

  /** Keeps the view still until it fits badly. @param {Mark[]} marks @param {number} radius @param {number} width @param {number} height */
  #frame(marks, radius, width, height) {
    const anchors = marks.filter(({ object }) => object.anchor);
    const [across, down] = /** @type {const} */ (["x", "y"]).map((axis) =>
      extent(marks.map((mark) => mark[axis]), anchors.flatMap((mark) => [mark[axis] - radius, mark[axis] + radius])));
    const zoom = Math.min((width - 2 * padding) / across.size, (height - 2 * padding) / down.size);
    const old = this.#view;
    const fits = old && old.zoom > 0.85 * zoom &&
      (Math.abs(old.x - across.middle) + across.size / 2) * old.zoom < width / 2 &&
      (Math.abs(old.y - down.middle) + down.size / 2) * old.zoom < height / 2;
    return (this.#view = fits ? old : { x: across.middle, y: down.middle, zoom });
  }
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} radius */
function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @param {CanvasRenderingContext2D} pen @param {{x: number, y: number}} origin @param {number} cell @param {number} width @param {number} height */
function drawGrid(pen, origin, cell, width, height) {
  pen.fillStyle = "#151d2c";
  for (let x = origin.x % cell; x < width; x += cell) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = origin.y % cell; y < height; y += cell) pen.fillRect(0, Math.round(y), width, 1);
}

/** @param {CanvasRenderingContext2D} pen @param {Mark} anchor @param {number} reach @param {string} label */
function drawRadius(pen, { x, y }, reach, label) {
  pen.save();
  pen.fillStyle = `${colour("out")}0f`;
  pen.strokeStyle = `${colour("out")}aa`;
  pen.setLineDash([5, 4]);
  circle(pen, x, y, reach);
  pen.fill();
  pen.stroke();
  pen.fillStyle = colour("out");
  pen.textAlign = "center";
  pen.fillText(label, x, Math.max(y - reach - 6, 12));
  pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {number} pixels @param {string} label @param {number} height */
function drawScaleBar(pen, pixels, label, height) {
  const [left, base] = [14, height - 14];
  pen.fillStyle = pen.strokeStyle = colour("dim");
  trace(pen, [[left, base - 5], [left, base], [left + pixels, base], [left + pixels, base - 5]]);
  pen.stroke();
  pen.textAlign = "center";
  pen.fillText(label, left + pixels / 2, base - 6);
}
