// Text reaches the page only through textContent, so nothing from a game or a config can become markup.

/** @param {string} selector */
export const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} selector */
export const input = (selector) => /** @type {HTMLInputElement} */ (element(selector));

/** Leaves equal text alone, which keeps a selection. @param {Element} node @param {string} text */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows a message, or hides its place if it is empty. @param {string} selector @param {string} text */
export function say(selector, text) {
  write(element(selector), text);
  element(selector).hidden = text === "";
}

/** @param {string} name of a colour in the style sheet */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Makes a change to the page. If that removes or hides what has the focus, its card takes it. @param {() => void} change */
export function keepingFocus(change) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const card = focused.closest("section");
  change();
  if (focused === document.body) return;
  const heir = [focused, card, element("main")].find((candidate) => candidate?.getClientRects().length);
  if (heir !== document.activeElement) heir?.focus({ preventScroll: true });
}

/** @typedef {[text: string, classes?: string, note?: string]} Cell with the class "pick" it is a button, and a note goes under the text */

/**
 * Fills a table. A row lives as long as its key, so that focus and clicks survive an update.
 * @template T
 * @param {string} selector
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T, row: HTMLTableRowElement) => Cell[]} cellsOf
 */
export function fill(selector, items, keyOf, cellsOf) {
  const body = /** @type {HTMLTableSectionElement} */ (element(`${selector} tbody`));
  const wanted = new Set(items.map(keyOf));
  const rows = new Map(Array.from(body.rows, (row) => [row.dataset.key ?? "", row]));
  for (const [key, row] of rows) if (!wanted.has(key)) row.remove();
  items.forEach((item, place) => {
    const row = rows.get(keyOf(item)) ?? document.createElement("tr");
    row.dataset.key = keyOf(item);
    if (body.rows[place] !== row) body.insertBefore(row, body.rows[place] ?? null);
    cellsOf(item, row).forEach(([text, classes = "", note = ""], i) => {
      const cell = row.cells[i] ?? row.insertCell();
      cell.className = classes;
      if (!cell.firstChild) cell.append(document.createElement(cell.matches(".pick") ? "button" : "span"), document.createElement("small"));
      write(cell.children[0], text);
      write(cell.children[1], note);
    });
  });
}

/** Returns the key of the row in which something happened. @param {Event} event */
export const rowOf = (event) => /** @type {Element} */ (event.target).closest("tr")?.dataset.key;

/** @param {string} selector of a table @param {string} key */
export function markRow(selector, key) {
  for (const row of element(`${selector} tbody`).querySelectorAll("tr")) {
    row.ariaCurrent = /** @type {Element} */ (row.querySelector("button")).ariaPressed = String(row.dataset.key === key);
  }
}

/** @param {string} selector @param {Cell} cell */
export function put(selector, [text, classes = ""]) {
  write(element(selector), text);
  element(selector).className = classes;
}

/** Clears a canvas, and returns a pen that draws in CSS pixels. @param {string} selector */
export function blank(selector) {
  const canvas = /** @type {HTMLCanvasElement} */ (element(selector));
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  return { pen, width, height };
}

/** @param {CanvasRenderingContext2D} pen @param {number[][]} points */
export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}
