// Bytes in and out over time.
import { blank, colour, trace } from "./dom.js";
import * as format from "./format.js";

/** @typedef {{at: number, in: number, out: number}} Point in seconds, and bytes a second */

export const longestSpan = 120;
const spans = [30, 60, longestSpan];
const margin = { left: 58, right: 4, top: 8, bottom: 22 };

/** @param {Point[][]} runs of points, with a break wherever the relay did not answer */
export function drawChart(runs) {
  const { pen, width, height } = blank("#chart");
  const points = runs.flat();
  const now = points.at(-1)?.at ?? 0;
  const span = spans.find((span) => span >= now - (points[0]?.at ?? 0)) ?? longestSpan;
  const peak = Math.max(1000, ...points.flatMap((point) => [point.in, point.out]));
  const step = format.roundUp(peak / 5);
  const top = step * Math.ceil(peak / step);
  const x = (/** @type {number} */ at) => width - margin.right - ((now - at) / span) * (width - margin.left - margin.right);
  const y = (/** @type {number} */ rate) => height - margin.bottom - (rate / top) * (height - margin.top - margin.bottom);

  pen.fillStyle = colour("dim");
  pen.strokeStyle = colour("line");
  pen.textAlign = "right";
  pen.textBaseline = "middle";
  for (let rate = 0; rate <= top; rate += step) {
    const level = Math.round(y(rate)) + 0.5;
    pen.fillText(rate ? format.rate(rate) : "0", margin.left - 8, level);
    trace(pen, [[margin.left, level], [x(now), level]]);
    pen.stroke();
  }
  for (let third = 0; third <= 3; third++) {
    const ago = (span * third) / 3;
    pen.textAlign = third === 0 ? "right" : third === 3 ? "left" : "center";
    pen.fillText(ago ? `${ago} s ago` : "now", x(now - ago), height - 7);
  }

  pen.lineWidth = 2;
  pen.lineJoin = "round";
  for (const series of /** @type {const} */ (["in", "out"])) {
    const shade = pen.createLinearGradient(0, margin.top, 0, y(0));
    shade.addColorStop(0, `${colour(series)}44`);
    shade.addColorStop(1, `${colour(series)}${series === "in" ? "06" : "44"}`);
    pen.fillStyle = shade;
    pen.strokeStyle = colour(series);
    for (const run of runs.filter((run) => run.length > 1)) {
      const line = run.map((point) => [x(point.at), y(point[series])]);
      trace(pen, [[line[0][0], y(0)], ...line, [line[line.length - 1][0], y(0)]]);
      pen.fill();
      trace(pen, line);
      pen.stroke();
    }
  }
}
