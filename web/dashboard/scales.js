// What the colours on the map mean.
import * as format from "./format.js";

/**
 * @import { GameObject, World } from "./api.js"
 * @typedef {{valueOf: (object: GameObject) => number, bands: {upTo: number, label: string, colour: string}[]}} Scale
 */

const colours = ["#46587a", "#4fd1c5", "#f5d565", "#ff9447", "#ff4f6d"];

/** @param {Scale["valueOf"]} valueOf @param {number[]} limits @param {string} fine @param {(value: number) => string} text @returns {Scale} */
function scale(valueOf, limits, fine, text) {
  const labels = [fine, ...limits.slice(1).map((limit) => `≤ ${text(limit)}`), "more"];
  return { valueOf, bands: [...limits, Infinity].map((upTo, i) => ({ upTo, label: labels[i], colour: colours[i] })) };
}

/** The bands rise in powers of ten from the tolerance. @param {World} world */
export function errorScale(world) {
  const tolerance = world.tolerance.metres ?? 0;
  const first = 10 ** Math.floor(Math.log10(Math.max(tolerance, 1e-3)) + 1.001);
  return scale((object) => object.error.metres ?? Infinity, [tolerance, first, 10 * first, 100 * first],
    tolerance ? `≤ ${format.length(tolerance)}` : "exact", format.length);
}

export const ageScale = () => scale((object) => object.age_seconds, [0, 0.1, 0.3, 1], "not waiting", format.time);

/** @param {Scale} scale @param {GameObject} object */
export const bandOf = (scale, object) => scale.bands.findIndex(({ upTo }) => scale.valueOf(object) <= upTo);
