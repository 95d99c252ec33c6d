// Draws the frames that relay demo --web streams. Nothing is simulated here.

import { Chart } from "./chart.js";
import { Controls } from "./controls.js";
import { Pane } from "./pane.js";
import { find, rate, tell } from "./text.js";

/** @import {Frame, Setup} from "./types.js" */

const FIGURES_MS = 250, RETRY_MS = 1000;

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
let describedAt = -Infinity;

/** A hidden tab lets go of its stream, since a browser opens only six connections to one server. */
function watch() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource("events");
  stream.addEventListener("setup", ({ data }) => {
    setup = JSON.parse(data);
    controls.offer(setup);
    setOnline(true);
  });
  stream.addEventListener("frame", ({ data }) => {
    if (!undrawn) requestAnimationFrame(draw);
    undrawn = data;
  });
  stream.addEventListener("error", () => {
    stream?.close();
    setOnline(false);
    setTimeout(watch, RETRY_MS);
  });
}

/** @param {boolean} online */
function setOnline(online) {
  document.body.classList.toggle("offline", !online);
  for (const fieldset of document.querySelectorAll("fieldset")) fieldset.disabled = !online;
  tell(find("#trouble"), online ? "" : "The demo has stopped, or has too many viewers. Retrying…");
}

/** @param {number} now */
function draw(now) {
  /** @type {Frame} */
  const frame = JSON.parse(undrawn);
  undrawn = "";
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

document.addEventListener("visibilitychange", watch);
watch();
