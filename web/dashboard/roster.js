// The table of players.
import { element, fill, say } from "./dom.js";
import * as format from "./format.js";
import { Recent, smoothing } from "./recent.js";

/**
 * @import { Player, Status } from "./api.js"
 * @import { Cell } from "./dom.js"
 */

/** In seconds. With the wait for the next answer, a stuck player shows as soon as a silent relay does. */
const longestTurn = 1;

/** @type {Recent<Player>} */
const roster = new Recent(smoothing, (player) => String(player.id));

export const interruptRoster = () => roster.clear();
export const isStuck = (/** @type {Player} */ player) => player.busy_seconds > longestTurn;

/** Returns what the relay saves toward a player, and toward the host. @param {Player} player */
export const savingsOf = (player) => /** @type {const} */ (["to_player", "to_host"]).map((way) => (isStuck(player) || player.host_silent
  ? /** @type {Cell} */ ([format.unknown])
  : format.saving(roster.rate(player, (p) => p.traffic[way].direct), roster.rate(player, (p) => p.traffic[way].relayed))));

/** @param {number} now in seconds @param {Status} status @param {Player[]} players */
export function showRoster(now, status, players) {
  roster.add(now, players);
  element("#players").hidden = element("#columns").hidden = players.length === 0;
  say("#no-players", players.length > 0 ? "" : `Nobody is connected.${status.ready ? ` Players join at ${status.listen?.join(" or ")}.` : ""}`);
  fill("#players", players, (player) => String(player.id), (player, row) => {
    row.classList.toggle("stale", isStuck(player));
    return describe(player, status.game === "none");
  });
}

/** @param {Player} player @param {boolean} passThrough @returns {Cell[]} */
function describe(player, passThrough) {
  const rate = (/** @type {(player: Player) => number} */ total) => roster.rate(player, total);
  const saturation = passThrough ? NaN : rate((p) => p.saturated_rounds) / rate((p) => p.rounds);
  const wait = player.host_silent ? NaN : rate((p) => p.state_age.total_seconds) / rate((p) => p.state_age.count);
  const trouble = isStuck(player) ? `stuck for ${format.time(player.busy_seconds)}` : player.host_silent ? "no host" : "";
  return [
    [`${player.id}\u2003${player.remote}`, "pick", trouble],
    [`${player.transport} · ${player.output}`, "text dim roomy"],
    [format.time(player.to_player.round_trip_seconds || NaN)],
    [format.rate(rate((p) => p.traffic.to_player.relayed))],
    savingsOf(player)[0],
    player.limit ? [format.rate(player.limit), player.limit_from === "operator" ? "limit own minor" : "limit minor", player.limit_from] : ["none", "limit dim minor"],
    [format.time(wait), "minor"],
    [format.percent(saturation), saturation >= 0.5 ? "warn minor" : "minor"],
  ];
}
