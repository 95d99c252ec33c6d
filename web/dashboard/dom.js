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

/**
 * Fills a table. A row lives as long as its key, so that focus and clicks survive an update.
 * @template T
 * @param {string} selector
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T, row: HTMLTableRowElement) => [text: string, classes?: string][]} cellsOf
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
    cellsOf(item, row).forEach(([text, classes = ""], i) => {
      const cell = row.cells[i] ?? row.insertCell();
      cell.className = classes;
      write(cell, text);
    });
  });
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
