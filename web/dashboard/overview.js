// The relay's traffic as a whole.
import { drawChart, longestSpan } from "./chart.js";
import { element, fill, put, write } from "./dom.js";
import * as format from "./format.js";
import { Recent, smoothing } from "./recent.js";
import { explainDrop } from "./wording.js";

/** @import { Status } from "./api.js" */

const mostDrops = 6;
/** In seconds. The chart does not join readings that are further apart. */
const longestGap = 4;
/** A step can be larger than the one before, so each says what it adds. */
const stages = [
  { key: "from_host", name: "From the host", note: "its messages, without headers", swatch: "" },
  { key: "after_policy", name: "After the policy", note: "the part of them worth sending", swatch: "" },
  { key: "after_compression", name: "Packed", note: "plus ids, message headers and repeats, less compression", swatch: "" },
  { key: "wire", name: "On the wire", note: "plus packet headers, acks and resends", swatch: "out" },
  { key: "wire_at_most", name: "On the wire, at most", note: "plus all headers, acks and resends", swatch: "out" },
];
const countings = {
  wire: "Both sides count whole packets, with headers, acks and resends. Direct is what passes between relay and host.",
  payload: "Where a transport cannot count its packets, both sides count only the messages to players.",
};

/** @type {Recent<Status>} */
const statuses = new Recent(smoothing, () => "relay");
/** @type {import("./chart.js").Point[][]} */
let history = [[]];

new ResizeObserver(() => drawChart(history)).observe(element("#chart"));

/** Breaks the chart's lines, and starts the rates afresh. */
export function interruptOverview() {
  statuses.clear();
  if (history.at(-1)?.length) history.push([]);
}

/** @param {number} now in seconds @param {Status} status */
export function showOverview(now, status) {
  statuses.add(now, [status]);
  write(element("#about"), [
    status.game === "none" ? "pass-through" : status.game, `up ${format.time(Math.max(status.uptime_seconds, 1))}`, status.version,
  ].join("  ·  "));
  showTraffic(now, status);

  showBars("#stages", format.rate, stages.flatMap((stage) => {
    const total = totalOf(stage.key, status);
    return total ? { ...stage, value: statuses.rate(status, total) } : [];
  }));
  const drops = Object.keys(status.drops)
    .map((reason) => ({ name: explainDrop(reason), note: "", value: statuses.rate(status, (s) => s.drops[reason]), swatch: "" }))
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value);
  showBars("#drops", format.frequency, drops.slice(0, mostDrops));
  element("#no-drops").hidden = drops.length > 0;
}

/** The transport's own count of the wire is preferred to the relay's estimate. @param {string} stage @param {Status} status */
function totalOf(stage, status) {
  if (stage.startsWith("wire") && status.traffic.counted === "wire") {
    return stage === "wire" ? (/** @type {Status} */ s) => s.traffic.to_player.relayed : undefined;
  }
  return stage in status.bytes ? (/** @type {Status} */ s) => s.bytes[stage] : undefined;
}

/** @param {number} now @param {Status} status */
function showTraffic(now, status) {
  const [down, up] = /** @type {const} */ (["to_player", "to_host"]).map((way) => ({
    in: statuses.rate(status, (s) => s.traffic[way].direct), out: statuses.rate(status, (s) => s.traffic[way].relayed),
  }));
  const uncounted = status.traffic.counted === "payload" && !up.in;
  write(element("#rate-in"), format.rate(down.in));
  write(element("#rate-out"), format.rate(down.out));
  put("#saving", format.saving(down.in, down.out));
  write(element("#up-direct"), format.rate(uncounted ? NaN : up.in));
  write(element("#up-relayed"), format.rate(uncounted ? NaN : up.out));
  put("#up-saving", format.saving(up.in, up.out));
  write(element("#counted"), countings[status.traffic.counted]);

  history = history.map((run) => run.filter(({ at }) => at >= now - longestSpan)).filter((run, i) => run.length > 0 || i === history.length - 1);
  if (now - (history.at(-1)?.at(-1)?.at ?? now) > longestGap) history.push([]);
  if (Number.isFinite(down.in)) history.at(-1)?.push({ at: now, ...down });
  drawChart(history);
}

/** @param {string} table @param {(value: number) => string} text @param {{name: string, note: string, value: number, swatch: string}[]} bars */
function showBars(table, text, bars) {
  const longest = Math.max(...bars.map(({ value }) => value));
  fill(table, bars, ({ name }) => name, ({ name, note, value, swatch }, row) => {
    row.style.setProperty("--share", `${(100 * value) / longest || 0}%`);
    return [[name], [text(value)], ["", `bar ${swatch}`, note]];
  });
}
