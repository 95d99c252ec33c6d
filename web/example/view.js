// Draws objects as boxes on a floor, in a parallel projection. The wire carries no shapes.

/** @import {Pose} from "./tessera.js" */
/** @import {Look} from "./scene.js" */

const PROP = [0.25, 0.25, 0.25], PLAYER = [0.35, 0.9, 0.35];

/** @type {Record<Look, {half: number[], hue: number, saturation: number, lightness: number}>} */
const LOOKS = {
  own: { half: PLAYER, hue: 150, saturation: 65, lightness: 58 },
  player: { half: PLAYER, hue: 200, saturation: 90, lightness: 66 },
  moving: { half: PROP, hue: 32, saturation: 95, lightness: 62 },
  resting: { half: PROP, hue: 218, saturation: 18, lightness: 58 },
};

const YAW = 0.6, PITCH = 0.55;
const RIGHT = [Math.cos(YAW), 0, -Math.sin(YAW)];
const UP = [-Math.sin(YAW) * Math.sin(PITCH), Math.cos(PITCH), -Math.cos(YAW) * Math.sin(PITCH)];
const EYE = [Math.sin(YAW) * Math.cos(PITCH), Math.sin(PITCH), Math.cos(YAW) * Math.cos(PITCH)];
const LIGHT = [0.1, 0.88, 0.46];
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
const GRID_LINES = 12;

export class View {
  #context;
  /** Metres from the centre of the floor to its edge. It grows to hold every object. */
  #reach = 4;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** @param {{pose: Pose, look: Look}[]} objects */
  draw(objects) {
    for (const { pose: { position: [x, , z] } } of objects) {
      const distance = Math.max(Math.abs(x), Math.abs(z));
      if (Number.isFinite(distance)) this.#reach = Math.max(this.#reach, Math.ceil(distance + 0.5));
    }
    this.#clear();
    this.#floor();
    for (const { pose, look } of objects) this.#shadow(pose.position, LOOKS[look].half[0]);
    const farthestFirst = objects.toSorted((a, b) => dot(a.pose.position, EYE) - dot(b.pose.position, EYE));
    for (const { pose, look } of farthestFirst) this.#box(pose, look);
  }

  /** Leaves the context in metres, with y up. */
  #clear() {
    const { canvas } = this.#context;
    const width = Math.round(canvas.clientWidth * devicePixelRatio), height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#context.reset();
    const scale = Math.min(width / 3, height / 1.9) / this.#reach;
    this.#context.setTransform(scale, 0, 0, -scale, width / 2, height / 2);
    this.#context.lineWidth = devicePixelRatio / scale;
  }

  #floor() {
    const c = this.#context, r = this.#reach;
    this.#path(CORNERS.map(([x, z]) => [x * r, 0, z * r]));
    c.fillStyle = "#222c40";
    c.fill();
    c.strokeStyle = "#2f3c55";
    for (let line = 0; line <= GRID_LINES; line++) {
      const at = r * ((2 * line) / GRID_LINES - 1);
      for (const ends of [[[at, 0, -r], [at, 0, r]], [[-r, 0, at], [r, 0, at]]]) {
        this.#path(ends);
        c.stroke();
      }
    }
  }

  /** @param {number[]} position @param {number} half */
  #shadow([x, y, z], half) {
    const c = this.#context, below = [x, 0, z], radius = half * 1.6;
    c.beginPath();
    c.ellipse(dot(below, RIGHT), dot(below, UP), radius, radius * Math.sin(PITCH), 0, 0, 2 * Math.PI);
    c.fillStyle = `rgb(6 9 16 / ${0.5 / (1 + Math.abs(y) / 3)})`;
    c.fill();
  }

  /** @param {Pose} pose @param {Look} look */
  #box({ position, rotation }, look) {
    const { half, hue, saturation, lightness } = LOOKS[look];
    const axes = axesOf(rotation);
    axes.forEach((normal, a) => {
      // Of two opposite faces, one is turned to the eye.
      const side = Math.sign(dot(normal, EYE)), u = (a + 1) % 3, v = (a + 2) % 3;
      this.#path(CORNERS.map(([du, dv]) =>
        position.map((p, i) => p + side * half[a] * normal[i] + du * half[u] * axes[u][i] + dv * half[v] * axes[v][i])));
      this.#context.fillStyle = `hsl(${hue} ${saturation}% ${lightness * (0.7 + 0.38 * side * dot(normal, LIGHT))}%)`;
      this.#context.fill();
    });
  }

  /** @param {number[][]} points */
  #path(points) {
    this.#context.beginPath();
    for (const point of points) this.#context.lineTo(dot(point, RIGHT), dot(point, UP));
  }
}

/** @param {number[]} a @param {number[]} b */
function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/** Returns the x, y and z axes as a quaternion turns them. @param {number[]} rotation */
function axesOf([x, y, z, w]) {
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
    [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
    [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
  ];
}
