// The chosen player, and the controls that act on them.
import { Refusal, request } from "./api.js";
import { element, input, say, write } from "./dom.js";
import * as format from "./format.js";
import { forgetObjects, showObjects } from "./objects.js";

/** @import { Detail, Player } from "./api.js" */

const confirmation = /** @type {HTMLDialogElement} */ (element("#confirm"));

/** The choice never moves by itself once it is made, so that a control cannot hit someone else. Zero is nobody. */
let chosen = 0;

element("#players").onclick = chooseRow;
element("#players").onkeydown = (event) => {
  if (event.key === "Enter") chooseRow(event);
};
element("#rate-form").onsubmit = (event) => {
  event.preventDefault();
  void command("PUT", "rate", "This player has a rate of their own until they leave.", { rate: input("#rate").value });
};
element("#clear-rate").onclick = () => command("DELETE", "rate", "This player has the config's rate again.");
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
  const id = Number(/** @type {Element} */ (event.target).closest("tr")?.dataset.key);
  if (!id || id === chosen) return;
  choose(id);
  markChosen();
}

/** @param {number} id */
export function choose(id) {
  chosen = id;
  confirmation.close();
  forgetObjects();
  report("");
  input("#rate").value = "";
  element("#player").inert = true; // it still shows the one before
}

function markChosen() {
  for (const row of Array.from(element("#players tbody").querySelectorAll("tr"))) row.ariaCurrent = String(row.dataset.key === String(chosen));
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

/** @param {Player[]} players */
export async function refreshPlayer(players) {
  if (!chosen && players.length > 0) choose(players[0].id);
  markChosen();
  const id = chosen;
  if (!players.some((player) => player.id === id)) {
    withhold(id ? `Player ${id} has left.${players.length > 0 ? " Choose another from the table." : ""}` : "When a player joins, their view of the world appears here.");
    if (players.length === 0) chosen = 0;
    return;
  }
  try {
    const detail = await request("GET", `players/${id}`);
    if (id === chosen) show(detail);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    withhold(error.status === 404 ? `Player ${id} has left.` : `Player ${id}: ${error.message}.`);
  }
}

/** @param {Detail} player */
function show(player) {
  const { world } = player;
  withhold("");
  element("#player").inert = false;
  write(element("#player-name"), `Player ${player.id}`);
  const facts = [`joined ${format.time(Math.max(player.connected_seconds, 1))} ago`];
  if (world) facts.push(`${format.count(world.objects.length + world.omitted)} objects`);
  if (world?.omitted) facts.push(`the nearest ${format.count(world.objects.length)} shown`);
  write(element("#player-about"), facts.join(" · "));
  element("#clear-rate").toggleAttribute("disabled", !player.own_rate);

  element("#world").hidden = !world?.objects.length;
  if (!world) {
    say("#no-world", "The relay passes this game's messages through unread, so there are no objects to show. Set game.name in the config to have it read them.");
  } else {
    say("#no-world", world.objects.length > 0 ? "" : "The host has not sent this player any state.");
    showObjects(performance.now() / 1000, world);
  }
}
