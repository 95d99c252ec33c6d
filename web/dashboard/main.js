// Polls the relay, and says how the connection to it stands.
import { forgetToken, hasToken, keepToken, Refusal, request } from "./api.js";
import { element, input, say, write } from "./dom.js";
import { interruptOverview, showOverview } from "./overview.js";
import { choose, refreshPlayer } from "./player.js";

const interval = 500;
const labels = { live: "Live", draining: "Draining", disconnected: "Disconnected", locked: "Locked" };

/** When the relay started, by this page's clock, in seconds. */
let started = NaN;

/** @param {keyof typeof labels} state */
function enter(state, notice = "") {
  document.body.dataset.state = state;
  write(element("#state"), labels[state]);
  say("#banner", notice);
  element("#login").hidden = state !== "locked";
  element("main").inert = state === "disconnected";
  if (state !== "disconnected") element("main").hidden = state === "locked";
}

async function refresh() {
  const asked = performance.now() / 1000;
  /** @type {[import("./api.js").Status, import("./api.js").Player[]]} */
  const [status, players] = await Promise.all([request("GET", "status"), request("GET", "players")]);
  const now = performance.now() / 1000;
  if (asked - status.uptime_seconds > started + 1) { // it has restarted, and numbers its players afresh
    interruptOverview();
    choose(0);
  }
  started = now - status.uptime_seconds;
  if (status.ready) enter("live");
  else enter("draining", "The relay is shutting down. It admits nobody, and is waiting for its players to leave.");
  showOverview(now, status, players);
  if (!document.hidden) await refreshPlayer(players);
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
    interruptOverview();
    if (error instanceof Refusal && error.status === 401) {
      await askForToken();
      return void poll();
    }
    enter("disconnected", error instanceof Refusal ? `The relay's address answered: ${error.message}. Trying again.` : "The relay is not answering. Trying again.");
    console.warn(error);
  }
  setTimeout(poll, interval);
}

void poll();
