// The chosen player's objects: the map, its legend, those that cost most, and the one that is picked.
import { element, fill, input, keepingFocus, markRow, rowOf, say, write } from "./dom.js";
import * as format from "./format.js";
import { WorldMap } from "./map.js";
import { Recent } from "./recent.js";
import { ageScale, errorScale } from "./scales.js";

/** @import { GameObject, World } from "./api.js" */

const mostListed = 6;
const scales = { error: errorScale, age: ageScale };
/** @type {Record<string, number[] | undefined>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const map = new WorldMap();
/** @type {Recent<GameObject>} */
const recent = new Recent(4, (object) => object.key);
/** @type {World | null} */
let shown = null;
let scaleFor = scales.error;
/** The keys of the objects under the pointer, picked, and in the table. */
let pointed = "", picked = "", listed = [""];

for (const [name, chosen] of Object.entries(scales)) {
  element(`#by-${name}`).onclick = () => {
    scaleFor = chosen;
    for (const other of Object.keys(scales)) element(`#by-${other}`).ariaPressed = String(other === name);
    draw();
  };
}
element("#map").onpointermove = (event) => point(map.objectAt(event.offsetX, event.offsetY)?.key);
element("#costly").onpointerover = (event) => point(rowOf(event));
element("#map").onpointerleave = element("#costly").onpointerleave = () => point();
element("#map").onclick = (event) => pick(map.objectAt(event.offsetX, event.offsetY)?.key);
element("#costly").onclick = (event) => pick(rowOf(event));
element("#map").onkeydown = (event) => {
  const direction = arrows[event.key];
  if (!direction && event.key !== "Escape") return;
  event.preventDefault();
  pick(direction && map.objectBeyond(picked, direction)?.key);
};
element("#find").oninput = () => keepingFocus(list);
new ResizeObserver(draw).observe(element("#map"));

export function forgetObjects() {
  shown = null;
  pointed = picked = "";
  listed = [];
  recent.clear();
  map.reset();
}

/** @param {number} now in seconds @param {World} world */
export function showObjects(now, world) {
  shown = world;
  recent.add(now, world.objects);
  list();
  draw();
}

const costOf = (/** @type {GameObject} */ object) => recent.rate(object, (o) => o.bytes);

/** @param {GameObject[]} objects @param {string} sought */
function rank(objects, sought) {
  const isSought = (/** @type {GameObject} */ object) => object.id.includes(sought) || format.name(object).toLowerCase().includes(sought);
  return objects
    .map((object) => ({ object, cost: costOf(object) || 0, exact: Number(object.id === sought) }))
    .filter(({ object, cost }) => (sought ? isSought(object) : cost > 0))
    .sort((a, b) => b.exact - a.exact || b.cost - a.cost)
    .slice(0, mostListed)
    .map(({ object }) => object);
}

function list() {
  if (!shown) return;
  const { objects, omitted } = shown, sought = input("#find").value.trim().toLowerCase();
  // The rows stand still under the keyboard's focus, or Tab would chase them.
  const held = element("#costly").querySelector(":focus-visible");
  const rows = held ? listed.flatMap((key) => objects.find((object) => object.key === key) ?? []) : rank(objects, sought);
  listed = rows.map(({ key }) => key);
  fill("#costly", rows, ({ key }) => key, (object) => [
    [format.name(object) + (object.role === "owned" ? " (own)" : ""), "pick"],
    [object.id],
    [format.rate(costOf(object))],
    [format.frequency(recent.rate(object, (o) => o.updates)), "minor"],
    [format.length(object.error.metres ?? NaN), "minor"],
    [String(object.priority), "minor"],
  ]);
  markRow("#costly", picked);
  write(element("#objects-title"), (sought ? "Objects found" : "Costliest objects") + (omitted ? `, of the nearest ${format.count(objects.length)}` : ""));
  say("#no-cost", rows.length > 0 ? "" : sought ? "No object has that name or id." : "No updates in the last few seconds.");
}

function point(key = "") {
  if (key === pointed) return;
  pointed = key;
  draw();
}

function pick(key = "") {
  picked = key;
  markRow("#costly", picked);
  draw();
}

function draw() {
  if (!shown) return;
  const scale = scaleFor(shown);
  element("#legend").replaceChildren(
    ...scale.bands.map(({ label, colour }) => legendItem(label, colour)),
    legendItem("not sent yet", ""),
    legendItem("player", "var(--text)"),
  );
  map.draw(shown, scale, [pointed, picked]);
  const [under, object] = [pointed, picked].map((wanted) => shown?.objects.find(({ key }) => key === wanted));
  say("#pointed", under ? `${format.name(under)}, id ${under.id}\n${describe(under)}` : "");
  element("#no-object").hidden = Boolean(object);
  element("#chosen-object").hidden = !object;
  if (!object) return;
  write(element("#object-name"), `${format.name(object)}, id ${object.id}`);
  write(element("#object-state"), `${describe(object)}, priority ${object.priority}`);
  write(element("#object-rule"), format.match(object));
  write(element("#object-key"), `key ${object.key} in the API`);
}

/** @param {GameObject} object */
function describe({ missing, error, age_seconds: age }) {
  if (missing) return "not sent yet";
  return `off by ${format.length(error.metres ?? NaN)} and ${error.degrees?.toFixed(1) ?? format.unknown}°, waiting ${format.time(age)}`;
}

/** @param {string} label @param {string} swatch empty for a ring */
function legendItem(label, swatch) {
  const item = document.createElement("li");
  item.className = swatch ? "key" : "key hollow";
  item.style.setProperty("--swatch", swatch);
  item.textContent = label;
  return item;
}
