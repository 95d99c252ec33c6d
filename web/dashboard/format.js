// Figures as text. NaN stands for one that is not known yet.

export const unknown = "–";

/** @param {number} value @param {[number, string][]} units from the smallest up */
function scaled(value, units) {
  if (!Number.isFinite(value)) return unknown;
  const [size, name] = units.findLast(([size]) => value >= size * 0.9995) ?? units[0];
  const inUnit = value / size;
  return `${inUnit < 1 ? Number(inUnit.toFixed(1)) : Number(inUnit.toPrecision(3))}${name}`;
}

export const rate = (/** @type {number} */ bytes) => scaled(bytes, [[1, " B/s"], [1e3, " kB/s"], [1e6, " MB/s"], [1e9, " GB/s"]]);
export const length = (/** @type {number} */ metres) => scaled(metres, [[1e-3, " mm"], [1e-2, " cm"], [1, " m"], [1e3, " km"]]);
export const count = (/** @type {number} */ n) => n.toLocaleString("en");
export const frequency = (/** @type {number} */ n) => (Number.isFinite(n) ? `${count(n < 1 ? Number(n.toFixed(1)) : Math.round(n))}/s` : unknown);
export const percent = (/** @type {number} */ share) => (Number.isFinite(share) ? `${Math.round(share * 100)}%` : unknown);

/** @param {number} seconds */
export function time(seconds) {
  if (!Number.isFinite(seconds)) return unknown;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

/** @param {string} key such as within_tolerance */
export const words = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");

/** @param {number} seconds */
export const ago = (seconds) => (seconds < 1 ? "just now" : `${time(seconds)} ago`);

/** @param {number} n @param {string} noun */
export const several = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A loss is worded as one, and not as a negative saving. @param {number} direct @param {number} relayed @returns {import("./dom.js").Cell} */
export function saving(direct, relayed) {
  const saved = Math.round(100 * (1 - relayed / direct));
  if (!Number.isFinite(saved)) return [unknown];
  return saved < 0 ? [`${count(-saved)}% more`, "loss"] : [`${Math.abs(saved)}%`, saved > 0 ? "good" : ""];
}

/** @param {import("./api.js").GameObject} object */
export const name = (object) => object.prefab ?? words(`${object.class ?? object.kind ?? ""} object`.trim());

/** Returns the part of a rule that picks an object, as a config has it. @param {import("./api.js").GameObject} object */
export function match(object) {
  const conditions = { prefab: object.prefab && JSON.stringify(object.prefab), ids: object.id };
  return `match: {${Object.entries(conditions).flatMap(([key, value]) => (value ? `${key}: ${value}` : [])).join(", ")}}`;
}

/** Returns the least of 1, 2, 5, 10, 20 and so on that is not below a positive value. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}
