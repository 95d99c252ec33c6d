// The relay as a whole: its traffic, and the table of players.
import { drawChart, longestSpan } from "./chart.js";
import { element, fill, say, write } from "./dom.js";
import * as format from "./format.js";
import { Recent } from "./recent.js";

/** @import { Player, Status, Totals } from "./api.js" */

const smoothing = 2; // seconds
const mostDrops = 4;
const stageNames = {
  from_host: "From the host", after_policy: "After policy", after_compression: "After compression", wire: "On the wire", wire_at_most: "On the wire, at most",
};

const received = (/** @type {Totals} */ totals) => totals.bytes.from_host;
const sent = (/** @type {Totals} */ totals) => totals.bytes.wire ?? totals.bytes.wire_at_most;

/** @type {Recent<Status>} */
const statuses = new Recent(smoothing, () => "relay");
/** @type {Recent<Player>} */
const roster = new Recent(smoothing, (player) => String(player.id));
/** @type {import("./chart.js").Point[][]} */
let history = [[]];

new ResizeObserver(() => drawChart(history)).observe(element("#chart"));

/** Breaks the chart's lines, and starts the rates afresh. */
export function interruptOverview() {
  statuses.clear();
  roster.clear();
  if (history.at(-1)?.length) history.push([]);
}

/** @param {number} now in seconds @param {Status} status @param {Player[]} players */
export function showOverview(now, status, players) {
  statuses.add(now, [status]);
  roster.add(now, players);
  const passThrough = status.game === "none";
  write(element("#about"), [
    passThrough ? "pass-through" : status.game, `host ${status.upstream}`, `up ${format.time(Math.max(status.uptime_seconds, 1))}`, status.version,
  ].join("  ·  "));
  write(element("#player-count"), format.count(players.length));
  showTraffic(now, status, passThrough);

  const stages = Object.entries(stageNames).filter(([stage]) => stage in status.bytes);
  showBars("#stages", format.rate, stages.map(([stage, name]) => ({
    name, value: statuses.rate(status, (s) => s.bytes[stage]), swatch: stage === "from_host" ? "in" : stage.startsWith("wire") ? "out" : "",
  })));
  const drops = Object.keys(status.drops)
    .map((reason) => ({ name: format.words(reason), value: statuses.rate(status, (s) => s.drops[reason]), swatch: "" }))
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value);
  showBars("#drops", format.frequency, drops.slice(0, mostDrops));
  element("#no-drops").hidden = drops.length > 0;

  element("#players").hidden = players.length === 0;
  say("#no-players", players.length > 0 ? "" : `Nobody is connected.${status.ready ? ` Players join at ${status.listen?.join(" or ")}.` : ""}`);
  fill("#players", players, (player) => String(player.id), (player, row) => {
    row.tabIndex = 0;
    return describePlayer(player, passThrough);
  });
}

/** @param {number} now @param {Status} status @param {boolean} passThrough */
function showTraffic(now, status, passThrough) {
  const point = { at: now, in: statuses.rate(status, received), out: statuses.rate(status, sent) };
  const saving = 1 - point.out / point.in;
  write(element("#rate-in"), format.rate(point.in));
  write(element("#rate-out"), format.rate(point.out));
  write(element("#out-label"), "wire" in status.bytes ? "To players" : "To players, at most");
  write(element("#saving"), passThrough ? "Pass-through" : format.percent(saving));
  element("#saving").className = passThrough ? "word" : saving > 0 ? "good" : "";

  history = history.map((run) => run.filter(({ at }) => at >= now - longestSpan)).filter((run, i) => run.length > 0 || i === history.length - 1);
  if (Number.isFinite(point.in)) history.at(-1)?.push(point);
  drawChart(history);
}

/** @param {string} table @param {(value: number) => string} text @param {{name: string, value: number, swatch: string}[]} bars */
function showBars(table, text, bars) {
  const longest = Math.max(...bars.map(({ value }) => value));
  fill(table, bars, ({ name }) => name, ({ name, value, swatch }, row) => {
    row.style.setProperty("--share", `${(100 * value) / longest || 0}%`);
    return [[name], ["", `bar ${swatch}`], [text(value)]];
  });
}

/** @param {Player} player @param {boolean} passThrough @returns {[string, string?][]} */
function describePlayer(player, passThrough) {
  const rate = (/** @type {(player: Player) => number} */ total) => roster.rate(player, total);
  const saturation = passThrough ? NaN : rate((p) => p.saturated_rounds) / rate((p) => p.rounds);
  return [
    [`${player.id}\u2003${player.remote}`],
    [`${player.transport} · ${player.output}`, "text dim minor"],
    [format.time(player.to_player.round_trip_seconds || NaN)],
    [format.rate(rate(received)), "minor"],
    [format.rate(rate(sent))],
    [player.rate ? format.rate(player.rate) : "none", player.own_rate ? "own minor" : "dim minor"],
    [format.percent(passThrough ? NaN : 1 - rate(sent) / rate(received))],
    [format.time(rate((p) => p.state_age.total_seconds) / rate((p) => p.state_age.count)), "minor"],
    [format.percent(saturation), saturation >= 0.5 ? "warn minor" : "minor"],
  ];
}
