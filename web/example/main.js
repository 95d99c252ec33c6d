// Joins the listener that served this page and shows the game's world. A join token goes in the address: /#token=…

import { connect } from "../src/index.js";
import { Scene } from "./scene.js";
import { readMessage } from "./tessera.js";
import { View } from "./view.js";

const COMPRESSED = "Compressed frames are arriving, and this page cannot read them. " +
  "Set game.compressed_frames: false in the relay's config.";
const FULL = "The game is full. Try again when a player has left.";
const QUICK_FRAME_MS = 8, WATCH_MS = 100;
/** A relay or a host that hangs or is killed says no goodbye, so silence is watched by the clock. */
const STALE_MS = 1500;

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const view = new View(/** @type {HTMLCanvasElement} */ (element("view")));
let scene = new Scene();
/** @type {import("../src/index.js").Connection | undefined} */
let connection;
let traffic = { since: performance.now(), bytes: 0, messages: 0, receivedBefore: 0 };
/** When the last message came. Infinity until a connection has had one. */
let heardAt = Infinity;

/** @param {string} text empty to take the notice away */
function say(text, { offerJoin = false } = {}) {
  element("status").textContent = text;
  element("notice").hidden = !text;
  element("join").hidden = !offerJoin;
  if (offerJoin) element("join").focus();
}

/** @param {string} failed @param {string} reason */
const offerJoin = (failed, reason) => say(reason.includes("the relay is full") ? FULL : `${failed}: ${reason}`, { offerJoin: true });

function watch() {
  const silence = performance.now() - heardAt, open = connection?.state === "open", silent = open && silence > STALE_MS;
  document.body.classList.toggle("stale", silent || !open);
  element("silence").hidden = !silent;
  if (silent) element("silent-for").textContent = `${Math.round(silence / 1000)} s`;
}

async function join() {
  say("Joining…");
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;
  try {
    connection = await connect(new URL(".", location.href), { channels: 2, token });
  } catch (error) {
    offerJoin("Cannot join", /** @type {Error} */ (error).message);
    return;
  }
  element("transport").textContent = connection.transport === "webrtc" ? "WebRTC" : "WebSocket";
  scene = new Scene();
  traffic.receivedBefore = 0;
  heardAt = Infinity;
  say("Connected. Waiting for a Tessera host's welcome…");
  addEventListener("pagehide", () => connection?.close(), { once: true });
  connection.addEventListener("message", ({ data }) => receive(data));
  connection.addEventListener("close", ({ reason }) => offerJoin("Disconnected", reason));
}

/** @param {Uint8Array} bytes */
function receive(bytes) {
  traffic.bytes += bytes.length;
  traffic.messages++;
  heardAt = performance.now();
  try {
    const message = readMessage(bytes);
    if (message.type === "welcome") say("");
    if (message.type === "compressed") say(COMPRESSED);
    scene.apply(message, performance.now());
  } catch (error) {
    say(`A message does not read as Tessera's: ${/** @type {Error} */ (error).message}`);
  }
}

function showFigures() {
  const now = performance.now(), seconds = (now - traffic.since) / 1000;
  const objects = scene.shown(now), received = connection?.bytesReceived ?? 0;
  const rate = (/** @type {number} */ bytes) => `${(bytes / 1000 / seconds).toFixed(1)} kB/s`;
  element("objects").textContent = String(objects.length);
  element("moving").textContent = String(objects.filter(({ look }) => look === "moving").length);
  element("rate").textContent = rate(traffic.bytes);
  element("received").textContent = rate(received - traffic.receivedBefore);
  element("messages").textContent = `${Math.round(traffic.messages / seconds)}/s`;
  element("tick").textContent = String(scene.tick);
  traffic = { since: now, bytes: 0, messages: 0, receivedBefore: received };
}

// The relay's probes are answered on this thread, and a late answer looks like a congested link.
// Where painting is slow, the page therefore rests between frames.
function animate() {
  const start = performance.now();
  view.draw(scene.shown(start));
  setTimeout(() => {
    const cost = performance.now() - start; // the browser's painting included
    setTimeout(() => requestAnimationFrame(animate), cost > QUICK_FRAME_MS ? 2 * cost : 0);
  });
}

element("join").addEventListener("click", join);
setInterval(showFigures, 500);
setInterval(watch, WATCH_MS);
animate();
join();
