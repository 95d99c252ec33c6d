// The chosen player, and the controls that act on them.
import { Refusal, request, staleAfter } from "./api.js";
import { element, input, keepingFocus, markRow, put, rowOf, say, write } from "./dom.js";
import * as format from "./format.js";
import { forgetObjects, showObjects } from "./objects.js";
import { savingsOf } from "./roster.js";
import { explainLeaving, limitSources } from "./wording.js";

/** @import { Detail, Leaver, Player } from "./api.js" */

const confirmation = /** @type {HTMLDialogElement} */ (element("#confirm"));

/** The choice never moves by itself once it is made, so that a control cannot hit someone else. Zero is nobody. */
let chosen = 0;
/** The player whose objects have been asked for, and when those on the page came, in seconds. */
let awaited = 0, objectsAt = NaN;

element("#players").onclick = chooseRow;
element("#rate-form").onsubmit = (event) => {
  event.preventDefault();
  void command("PUT", "rate", "This player has a limit of their own until they leave.", { rate: input("#rate").value });
};
element("#clear-rate").onclick = () => {
  if (element("#clear-rate").ariaDisabled !== "true") void command("DELETE", "rate", "This player has the config's limit again.");
};
element("#kick").onclick = () => {
  write(element("#confirm-title"), `Kick player ${chosen}?`);
  confirmation.showModal();
};
element("#confirm-no").onclick = () => confirmation.close();
element("#confirm-yes").onclick = () => {
  confirmation.close();
  void command("POST", "kick", "Disconnecting this player.");
};

/** @param {Event} event */
function chooseRow(event) {
  const id = Number(rowOf(event));
  if (!id || id === chosen) return;
  choose(id);
  markRow("#players", String(id));
}

/** @param {number} id */
export function choose(id) {
  chosen = id;
  confirmation.close();
  forgetObjects();
  report("");
  input("#rate").value = "";
  element("#player").inert = true; // it still shows the one before
  element("#world").hidden = element("#no-world").hidden = true;
  objectsAt = performance.now() / 1000;
}

/** @param {string} text */
function report(text, failed = false) {
  write(element("#outcome"), text);
  element("#outcome").classList.toggle("error", failed);
}

/** @param {string} method @param {string} action @param {string} success @param {object} [body] */
async function command(method, action, success, body) {
  const id = chosen;
  try {
    await request(method, `players/${id}/${action}`, body);
    if (id !== chosen) return;
    input("#rate").value = "";
    report(success);
  } catch (error) {
    if (id === chosen) report(error instanceof Refusal ? error.message : "The relay did not answer.", true);
  }
}

/** @param {string} reason empty if there is a player to show */
function withhold(reason) {
  say("#no-detail", reason);
  element("#player").hidden = reason !== "";
  if (reason) confirmation.close();
}

/** @param {Player[]} players @param {Leaver[]} gone */
export function showPlayer(players, gone) {
  if (!chosen && players.length > 0) choose(players[0].id);
  markRow("#players", String(chosen));
  const player = players.find(({ id }) => id === chosen), leaver = gone.find(({ id }) => id === chosen);
  if (!player) {
    const why = leaver ? `: ${explainLeaving(leaver.reason).toLowerCase()}` : "";
    withhold(chosen ? `Player ${chosen} has gone${why}.${players.length > 0 ? " Choose another from the table." : ""}`
      : "When a player joins, their view of the world appears here.");
    if (players.length === 0) chosen = 0;
    return;
  }
  withhold("");
  element("#player").inert = false;
  write(element("#player-name"), `Player ${player.id}`);
  const facts = [`${player.transport}, ${player.output}`, `joined ${format.ago(player.connected_seconds)}`];
  if (player.objects) facts.push(format.several(player.objects, "object"));
  write(element("#player-about"), facts.join(" · "));
  element("#clear-rate").ariaDisabled = String(!player.own_rate); // a disabled button would lose the focus
  write(element("#player-limit"), describeLimit(player));
  const [down, up] = savingsOf(player);
  put("#player-down", down);
  put("#player-up", up);
  if (document.hidden) objectsAt = NaN;
  else if (awaited !== chosen) void fetchObjects(chosen);
}

/** @param {Player} player */
function describeLimit({ limit = 0, limit_from: source, ceiling = 0, ceiling_from: setBy }) {
  if (!source) return "None";
  const inForce = `${format.rate(limit)}, ${limitSources[source]}`;
  return setBy && setBy !== source ? `${inForce}. At most ${format.rate(ceiling)}, ${limitSources[setBy]}` : inForce;
}

/** Only the player's own loop can answer this, so the rest of the page does not wait for it. @param {number} id */
async function fetchObjects(id) {
  awaited = id;
  objectsAt ||= performance.now() / 1000;
  try {
    const detail = await request("GET", `players/${id}`);
    if (id === chosen) keepingFocus(() => showWorld(detail));
  } catch (error) {
    console.warn(error); // the page shows it as age, or as the player's going
  }
  if (awaited === id) awaited = 0;
}

/** @param {Detail} player */
function showWorld({ world }) {
  objectsAt = performance.now() / 1000;
  element("#world").hidden = !world?.objects.length;
  if (!world) {
    say("#no-world", "The relay passes this game's messages through unread, so there are no objects to show. Set game.name in the config to have it read them.");
  } else {
    say("#no-world", world.objects.length > 0 ? "" : "The host has not sent this player any state.");
    showObjects(objectsAt, world);
  }
}

/** @param {number} now in seconds @param {boolean} alone the rest of the page is fresh */
export function ageObjects(now, alone) {
  const stale = alone && now - objectsAt > staleAfter;
  element("#world").classList.toggle("stale", stale);
  say("#world-stale", stale ? `The relay has not listed this player's objects for ${format.time(now - objectsAt)}.` : "");
}
