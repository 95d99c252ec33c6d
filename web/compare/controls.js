// The form. It sends what the viewer changes, and shows what is in force, which another viewer may have changed.

import { find, write } from "./text.js";

/** @import {Settings, Setup} from "./types.js" */

const SLIDERS = /** @type {const} */ ([
  { key: "loss", stops: [0, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 50, 100], label: (/** @type {number} */ n) => `${n}% each way` },
  { key: "delay", stops: [0, 5, 10, 20, 30, 40, 60, 80, 100, 150, 200, 300], label: (/** @type {number} */ n) => `${n} ms each way` },
  { key: "bandwidth", stops: [10, 16, 24, 40, 64, 96, 128, 192, 256, 384, 512, 1000, 2000, 0], label: (/** @type {number} */ n) => n ? `${n} kB/s` : "no cap" },
]);
/** Frames that were under way during a change still have the old settings. */
const SETTLE_MS = 500;
const PATIENCE_MS = 5000;

const slider = (/** @type {string} */ key) => /** @type {HTMLInputElement} */ (find(`#${key}`));
const preset = /** @type {HTMLSelectElement} */ (find("#preset"));

export class Controls {
  #report;
  /** @type {Settings | undefined} */
  #shown;
  /** @type {Partial<Settings> | undefined} */
  #unsent;
  #sending = false;
  #quietUntil = 0;
  /** @type {Map<HTMLElement, Partial<Settings>>} */
  #buttons = new Map();

  /** @param {(trouble: string) => void} report */
  constructor(report) {
    this.#report = report;
    for (const { key, stops } of SLIDERS) {
      slider(key).max = `${stops.length - 1}`;
      slider(key).addEventListener("input", () => this.#change({ [key]: stops[slider(key).valueAsNumber] }));
    }
    preset.addEventListener("change", () => this.#change({ preset: preset.value }));
  }

  /** @param {Setup} setup */
  offer({ links, presets, outputs }) {
    this.#buttons.clear();
    this.#shown = undefined;
    find("#links").replaceChildren(...links.map(({ name, ...link }) => this.#button(name, link)));
    find("#outputs").replaceChildren(...outputs.map((output) => this.#button(output, { output })));
    preset.replaceChildren(...presets.map((name) => new Option(name)));
  }

  /** @param {Settings} inForce */
  follow(inForce) {
    const settled = !this.#sending && performance.now() >= this.#quietUntil;
    if (settled && JSON.stringify(inForce) !== JSON.stringify(this.#shown)) this.#show(inForce);
  }

  /** @param {string} name @param {Partial<Settings>} changes */
  #button(name, changes) {
    const button = Object.assign(document.createElement("button"), { type: "button", name, textContent: name });
    button.addEventListener("click", () => this.#change(changes));
    this.#buttons.set(button, changes);
    return button;
  }

  /** @param {Settings} settings */
  #show(settings) {
    this.#shown = settings;
    for (const { key, stops, label } of SLIDERS) {
      const gaps = stops.map((stop) => Math.abs(stop - settings[key]));
      slider(key).valueAsNumber = gaps.indexOf(Math.min(...gaps));
      slider(key).ariaValueText = label(settings[key]);
      write(find(`output[for=${key}]`), label(settings[key]));
    }
    preset.value = settings.preset;
    for (const [button, changes] of this.#buttons) {
      button.ariaPressed = `${JSON.stringify({ ...settings, ...changes }) === JSON.stringify(settings)}`;
    }
  }

  /** Sends one request at a time, so that the last position of a slider wins. @param {Partial<Settings>} changes */
  async #change(changes) {
    if (this.#shown) this.#show({ ...this.#shown, ...changes });
    this.#unsent = { ...this.#unsent, ...changes };
    if (this.#sending) return;
    this.#sending = true;
    while (this.#unsent) {
      const body = JSON.stringify(this.#unsent);
      this.#unsent = undefined;
      this.#report(await send(body));
    }
    this.#sending = false;
    this.#quietUntil = performance.now() + SETTLE_MS;
  }
}

/** Returns what went wrong, if anything. @param {string} body */
async function send(body) {
  try {
    const response = await fetch("controls", { method: "PATCH", body, signal: AbortSignal.timeout(PATIENCE_MS) });
    return response.ok ? "" : `The change was refused: ${await response.text()}`;
  } catch {
    return "The change did not reach the demo.";
  }
}
