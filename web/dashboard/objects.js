// The chosen player's objects: the map, its legend, and those that cost most.
import { element, fill, say } from "./dom.js";
import * as format from "./format.js";
import { WorldMap } from "./map.js";
import { Recent } from "./recent.js";
import { ageScale, errorScale } from "./scales.js";

/** @import { GameObject, World } from "./api.js" */

const mostCostly = 6;
const scales = { error: errorScale, age: ageScale };

const map = new WorldMap();
/** @type {Recent<GameObject>} */
const recent = new Recent(4, (object) => object.key);
/** @type {World | null} */
let shown = null;
let scaleFor = scales.error;
let pointed = "";

for (const [name, chosen] of Object.entries(scales)) {
  element(`#by-${name}`).onclick = () => {
    scaleFor = chosen;
    for (const other of Object.keys(scales)) element(`#by-${other}`).ariaPressed = String(other === name);
    draw();
  };
}
element("#map").onpointermove = (event) => point(map.objectAt(event.offsetX, event.offsetY)?.key);
element("#costly").onpointerover = (event) => point(/** @type {Element} */ (event.target).closest("tr")?.dataset.key);
element("#map").onpointerleave = element("#costly").onpointerleave = () => point();
new ResizeObserver(draw).observe(element("#map"));

export function forgetObjects() {
  shown = null;
  pointed = "";
  recent.clear();
  map.reset();
}

/** @param {number} now in seconds @param {World} world */
export function showObjects(now, world) {
  shown = world;
  recent.add(now, world.objects);
  const costly = world.objects
    .map((object) => ({ object, cost: recent.rate(object, (o) => o.bytes) }))
    .filter(({ cost }) => cost > 0)
    .sort((a, b) => b.cost - a.cost)
    .slice(0, mostCostly);
  fill("#costly", costly, ({ object }) => object.key, ({ object, cost }, row) => {
    row.title = format.name(object);
    return [
      [format.name(object) + (object.role === "owned" ? " (own)" : "")],
      [format.rate(cost)],
      [format.frequency(recent.rate(object, (o) => o.updates))],
      [format.length(object.error.metres ?? NaN)],
      [String(object.priority), "minor"],
    ];
  });
  element("#no-cost").hidden = costly.length > 0;
  draw();
}

function point(key = "") {
  if (key === pointed) return;
  pointed = key;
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
  map.draw(shown, scale, pointed);
  const object = shown.objects.find(({ key }) => key === pointed);
  say("#pointed", object ? `${format.name(object)}\n${describe(object)}` : "");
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
