// Polls the relay, and says how things stand.
import { forgetToken, hasToken, keepToken, Refusal, request, staleAfter } from "./api.js";
import { element, input, keepingFocus, say, write } from "./dom.js";
import * as format from "./format.js";
import { showGone, showHost, showRefused } from "./host.js";
import { interruptOverview, showOverview } from "./overview.js";
import { ageObjects, choose, showPlayer } from "./player.js";
import { interruptRoster, isStuck, showRoster } from "./roster.js";

/** @import { Player, Status } from "./api.js" */

const interval = 500, watchInterval = 100;
const labels = { live: "Live", idle: "Idle", "no-host": "Host down", stuck: "Stuck", draining: "Draining", stale: "Not answering", locked: "Locked" };

const clock = () => performance.now() / 1000;
/** By this page's clock: when the relay started, and when it last answered or was first asked. */
let started = NaN, answered = clock();

/** @param {keyof typeof labels} state */
function enter(state, notice = "") {
  document.body.dataset.state = state;
  write(element("#state"), labels[state]);
  say("#banner", notice);
  element("#login").hidden = state !== "locked";
  element("main").classList.toggle("stale", state === "stale");
  if (state !== "stale") element("main").hidden = state === "locked";
}

/** @param {Status} status @param {Player[]} players */
function judge(status, players) {
  const stuck = players.filter(isStuck).map(({ id }) => id);
  if (stuck.length > 0) {
    enter("stuck", `The relay is stuck on ${stuck.length > 1 ? "players" : "player"} ${stuck.join(", ")}. Nothing reaches them, and their figures are old.`);
  } else if (!status.ready) {
    enter("draining", "The relay is shutting down. It admits nobody, and is waiting for its players to leave.");
  } else {
    enter(status.host.state === "down" ? "no-host" : status.host.answering_players > 0 ? "live" : "idle"); // green only on evidence
  }
}

function interrupt() {
  interruptOverview();
  interruptRoster();
}

/** @param {string} trouble */
function goStale(trouble) {
  enter("stale", `${trouble}${element("main").hidden ? "" : " The figures below are old."} Trying again.`);
}

/** A relay that hangs fails no request, so age is watched by the clock. */
function watch() {
  const now = clock(), state = document.body.dataset.state;
  if (now - answered > staleAfter && state !== "stale" && state !== "locked") goStale("The relay is not answering.");
  if (state === "stale") write(element("#age"), `for ${format.time(Math.max(now - answered, 1))}`);
  ageObjects(now, document.body.dataset.state !== "stale");
}

async function refresh() {
  const asked = clock();
  /** @type {[Status, Player[]]} */
  const [status, players] = await Promise.all([request("GET", "status"), request("GET", "players")]);
  const now = (answered = clock());
  keepingFocus(() => {
    if (asked - status.uptime_seconds > started + 1) { // it has restarted, and numbers its players afresh
      interrupt();
      choose(0);
    }
    started = now - status.uptime_seconds;
    judge(status, players);
    showHost(status, players);
    showOverview(now, status);
    showRoster(now, status, players);
    showGone(status.recently_left);
    showRefused(status.refusals);
    showPlayer(players, status.recently_left);
  });
}

async function askForToken() {
  write(element("#login-error"), hasToken() ? "The relay did not accept that token." : "");
  forgetToken();
  enter("locked");
  input("#token").focus();
  await new Promise((submitted) => {
    element("#login").onsubmit = (event) => {
      event.preventDefault();
      submitted(null);
    };
  });
  keepToken(input("#token").value.trim());
  input("#token").value = "";
}

async function poll() {
  try {
    await refresh();
  } catch (error) {
    interrupt();
    if (error instanceof Refusal && error.status === 401) {
      await askForToken();
      return void poll();
    }
    goStale(error instanceof Refusal ? `The relay's address answered: ${error.message}.` : "The relay is not answering.");
    console.warn(error);
  }
  setTimeout(poll, interval);
}

setInterval(watch, watchInterval);
void poll();
