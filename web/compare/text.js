// Finds the page's elements, and words its figures.

/** @param {string} selector @param {ParentNode} within */
export const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** Leaves equal text alone, so that a screen reader does not repeat it. @param {HTMLElement} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Shows a message, or hides its element if it is empty. @param {HTMLElement} element @param {string} text */
export function tell(element, text) {
  write(element, text);
  element.hidden = !text;
}

const rounded = (/** @type {number} */ value) => value.toFixed(value < 9.95 ? 1 : 0);

/** @param {number} bytes a second */
export const rate = (bytes) => `${rounded(bytes / 1000)} kB/s`;

/** @param {number | null} ms */
export const time = (ms) => ms === null ? "–" : ms < 999.5 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`;

/** @param {number | null} mm */
export const distance = (mm) => mm === null ? "–" : mm < 999.5 ? `${rounded(mm)} mm` : `${rounded(mm / 1000)} m`;
