// Draws the frames that relay demo --web streams. Nothing is simulated here.

import { Chart } from "./chart.js";
import { Controls } from "./controls.js";
import { Pane } from "./pane.js";
import { find, rate, tell } from "./text.js";

/** @import {Frame, Setup} from "./types.js" */

const FIGURES_MS = 250, RETRY_MS = 1000, WATCH_MS = 100;
/** A demo that hangs closes no stream, so silence is watched by the clock. */
const STALE_MS = 1500;

const truth = new Pane(find("#truth")), direct = new Pane(find("#direct")), relayed = new Pane(find("#relayed"));
const errors = new Chart(find("#error-chart"), [[1, "1 mm"], [10, "1 cm"], [100, "10 cm"], [1000, "1 m"], [10_000, "10 m"]]);
const wires = new Chart(find("#wire-chart"), [[1e3, "1 kB/s"], [1e4, "10 kB/s"], [1e5, "100 kB/s"], [1e6, "1 MB/s"]]);
const controls = new Controls((trouble) => tell(find("#trouble"), trouble));

/** @type {EventSource | undefined} */
let stream;
/** @type {Setup} */
let setup;
/** The newest frame that is not yet drawn. A slow browser skips the others unread. */
let undrawn = "";
let describedAt = -Infinity, heardAt = performance.now();

/** A hidden tab lets go of its stream, since a browser opens only six connections to one server. */
function watch() {
  stream?.close();
  if (document.hidden) return;
  heardAt = performance.now();
  stream = new EventSource("events");
  stream.addEventListener("setup", ({ data }) => {
    if (JSON.stringify(JSON.parse(data)) === JSON.stringify(setup)) return; // new buttons would lose the focus
    setup = JSON.parse(data);
    controls.offer(setup);
    for (const fieldset of document.querySelectorAll("fieldset")) fieldset.disabled = false;
  });
  stream.addEventListener("frame", ({ data }) => {
    if (!undrawn) requestAnimationFrame(draw);
    undrawn = data;
    heardAt = performance.now();
    if (isOffline()) setOffline("");
  });
  stream.addEventListener("error", async () => {
    stream?.close();
    if (!isOffline()) setOffline("The demo is not answering. These pictures are old.");
    setOffline(await whyNoStream());
    setTimeout(watch, RETRY_MS);
  });
}

/** An EventSource does not say why it failed. */
async function whyNoStream() {
  const answer = await fetch("events", { method: "HEAD", signal: AbortSignal.timeout(STALE_MS) }).catch(() => undefined);
  if (answer?.status === 503) return "The demo is full. This page will join when another viewer leaves.";
  return answer?.ok ? "Reconnecting…" : "The demo has stopped. Retrying…";
}

const isOffline = () => document.body.classList.contains("offline");

/** @param {string} why empty when it is live again */
function setOffline(why) {
  document.body.classList.toggle("offline", why !== "");
  tell(find("#offline"), why);
  if (why) for (const pane of [direct, relayed]) pane.withdrawVerdict();
}

/** @param {number} now */
function draw(now) {
  /** @type {Frame} */
  const frame = JSON.parse(undrawn);
  undrawn = "";
  if (isOffline()) return;
  truth.draw(setup, frame.truth, frame.truth.bodies);
  direct.draw(setup, frame.truth, frame.direct.bodies, frame.direct.own);
  relayed.draw(setup, frame.truth, frame.relayed.bodies, frame.relayed.own);
  controls.follow(frame.controls);
  if (now - describedAt >= FIGURES_MS) describe(frame, describedAt = now);
}

/** @param {Frame} frame @param {number} at */
function describe(frame, at) {
  const route = frame.controls.output === "frames" ? "Through the relay and relay connect" : "Through the relay";
  truth.describeTruth(frame.truth);
  direct.describePlayer(frame.direct, "Straight to the host");
  relayed.describePlayer(frame.relayed, frame.rate ? `${route}, at most ${rate(frame.rate)}` : route);
  errors.add({ at, direct: frame.direct.error, relayed: frame.relayed.error });
  wires.add({ at, direct: frame.direct.wire, relayed: frame.relayed.wire });
}

setInterval(() => {
  if (!document.hidden && !isOffline() && performance.now() - heardAt > STALE_MS) setOffline("The demo is not answering. These pictures are old.");
}, WATCH_MS);
document.addEventListener("visibilitychange", watch);
watch();
