// The game host, and the players who have gone or were never let in.
import { element, fill, put, say, write } from "./dom.js";
import * as format from "./format.js";
import { explainLeaving, explainRefusal } from "./wording.js";

/** @import { Host, Leaver, Player, Refused, Status } from "./api.js" */

/** Trouble stays highlighted for so many seconds. */
const recently = 60;
const states = { unknown: "Not tried yet", idle: "Answered when last needed", answering: "Answering", down: "Not answering" };
const ordinary = ["left", "host_closed", "kicked", "shutdown"];

/** @param {Status} status @param {Player[]} players */
export function showHost({ host, upstream, refusals }, players) {
  const state = host.state !== "up" ? host.state : host.answering_players > 0 ? "answering" : "idle";
  element("#host").dataset.host = state;
  write(element("#host-address"), `Game host, ${upstream}`);
  write(element("#host-state"), states[state]);
  write(element("#host-answer"), host.last_answer_seconds_ago === null ? "never" : format.ago(host.last_answer_seconds_ago));
  put("#host-failed", [format.count(host.failed_joins), failedLately(host) ? "warn" : ""]);
  write(element("#player-count"), format.count(players.length));
  put("#refused-count", [format.count(refusals.reduce((sum, { count }) => sum + count, 0)), refusals.some(isRecent) ? "warn" : ""]);
  say("#host-note", noteOn(host));
}

const failedLately = (/** @type {Host} */ host) => (host.last_failure_seconds_ago ?? Infinity) < recently;
const isRecent = (/** @type {Refused} */ refused) => refused.last_seconds_ago < recently;

/** @param {Host} host */
function noteOn(host) {
  if (host.state === "unknown") return "The relay calls the host only when a player joins, so it cannot tell yet.";
  const notes = [];
  if (host.unanswered_players) notes.push(`It has stopped answering ${format.several(host.unanswered_players, "connected player")}.`);
  if (host.waiting_joins) notes.push(`It is keeping ${format.several(host.waiting_joins, "new player")} waiting.`);
  if (host.state === "down" && notes.length === 0) notes.push("It did not answer when it was last needed. The next player to join will show whether it is back.");
  if (host.last_failure && (host.state === "down" || failedLately(host))) {
    notes.push(`The last join to fail was ${format.ago(host.last_failure_seconds_ago ?? 0)}: ${host.last_failure}.`);
  }
  return notes.join(" ");
}

const lines = (/** @type {(string | undefined)[]} */ ...parts) => parts.filter(Boolean).join("\n");

/** @param {Leaver[]} gone */
export function showGone(gone) {
  element("#gone").hidden = gone.length === 0;
  element("#no-gone").hidden = gone.length > 0;
  fill("#gone", gone, ({ id }) => String(id), ({ id, remote, reason, setting, detail, seconds_ago: ago, connected_seconds: stayed }) => [
    [explainLeaving(reason), ordinary.includes(reason) ? "" : "warn",
      lines(`Player ${id}, ${remote}`, detail, setting && !detail?.includes(setting) ? setting : "")],
    [format.ago(ago), "dim", `after ${format.time(stayed)}`],
  ]);
}

/** @param {Refused[]} refusals */
export function showRefused(refusals) {
  element("#no-refused").hidden = refusals.length > 0;
  fill("#refused", refusals, ({ reason }) => reason, (refused) => [
    [explainRefusal(refused.reason), isRecent(refused) ? "warn" : "", lines(refused.setting, refused.last_remote && `last from ${refused.last_remote}`)],
    [format.count(refused.count), "", format.ago(refused.last_seconds_ago)],
  ]);
}
