// Draws boxes on a floor, in a parallel projection. Lengths are metres, with y up.

/**
 * @typedef {{position: number[], rotation: number[]}} Placement
 * @typedef {{hue: number, saturation: number, lightness: number}} Colour
 */

/** Half the size of each shape. The wire carries no shapes. */
export const PROP = [0.25, 0.25, 0.25], PLAYER = [0.35, 0.9, 0.35];

const LIGHT = [0.1, 0.88, 0.46];
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
const GRID_LINES = 12;

export class Stage {
  #context;
  #right;
  #up;
  #eye;

  /** @param {HTMLCanvasElement} canvas @param {{yaw: number, pitch: number}} camera */
  constructor(canvas, { yaw, pitch }) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    this.#up = [-Math.sin(yaw) * Math.sin(pitch), Math.cos(pitch), -Math.cos(yaw) * Math.sin(pitch)];
    this.#eye = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
  }

  /** Starts a picture that holds at least this many metres around the origin. @param {number} across @param {number} down */
  clear(across, down) {
    const { width, height } = fitToScreen(this.#context);
    const scale = Math.min(width / across, height / down);
    this.#context.setTransform(scale, 0, 0, -scale, width / 2, height / 2);
    this.#context.lineWidth = devicePixelRatio / scale;
  }

  /** @param {number} r from the centre to an edge */
  floor(r) {
    this.#path(CORNERS.map(([x, z]) => [x * r, 0, z * r]));
    this.#context.fillStyle = "#222c40";
    this.#context.fill();
    for (let line = 0; line <= GRID_LINES; line++) {
      const at = r * ((2 * line) / GRID_LINES - 1);
      this.line([at, 0, -r], [at, 0, r], "#2f3c55");
      this.line([-r, 0, at], [r, 0, at], "#2f3c55");
    }
  }

  /** Draws solid boxes and their shadows. @param {{pose: Placement, half: number[], colour: Colour}[]} boxes */
  solids(boxes) {
    for (const { pose, half } of boxes) this.#shadow(pose.position, half[0]);
    const farthestFirst = boxes.toSorted((a, b) => dot(a.pose.position, this.#eye) - dot(b.pose.position, this.#eye));
    for (const { pose, half, colour: { hue, saturation, lightness } } of farthestFirst) {
      this.#eachFace(pose, half, (light) => {
        this.#context.fillStyle = `hsl(${hue} ${saturation}% ${lightness * (0.7 + 0.38 * light)}%)`;
        this.#context.fill();
      });
    }
  }

  /** @param {Placement} pose @param {number[]} half @param {string} style */
  outline(pose, half, style) {
    this.#context.strokeStyle = style;
    this.#eachFace(pose, half, () => {
      this.#context.closePath();
      this.#context.stroke();
    });
  }

  /** @param {number[]} from @param {number[]} to @param {string} style */
  line(from, to, style) {
    this.#path([from, to]);
    this.#context.strokeStyle = style;
    this.#context.stroke();
  }

  /** @param {number[]} position @param {number} half */
  #shadow([x, y, z], half) {
    const c = this.#context, below = [x, 0, z], radius = half * 1.6;
    c.beginPath();
    c.ellipse(dot(below, this.#right), dot(below, this.#up), radius, radius * this.#eye[1], 0, 0, 2 * Math.PI);
    c.fillStyle = `rgb(6 9 16 / ${0.5 / (1 + Math.abs(y) / 3)})`;
    c.fill();
  }

  /** Makes each visible face the path in turn. @param {Placement} pose @param {number[]} half @param {(light: number) => void} paint */
  #eachFace({ position, rotation }, half, paint) {
    const axes = axesOf(rotation);
    axes.forEach((normal, a) => {
      // Of two opposite faces, one is turned to the eye.
      const side = Math.sign(dot(normal, this.#eye)), u = (a + 1) % 3, v = (a + 2) % 3;
      this.#path(CORNERS.map(([du, dv]) =>
        position.map((p, i) => p + side * half[a] * normal[i] + du * half[u] * axes[u][i] + dv * half[v] * axes[v][i])));
      paint(side * dot(normal, LIGHT));
    });
  }

  /** @param {number[][]} points */
  #path(points) {
    this.#context.beginPath();
    for (const point of points) this.#context.lineTo(dot(point, this.#right), dot(point, this.#up));
  }
}

/** Blanks a canvas, and gives it one pixel for each of the screen's. @param {CanvasRenderingContext2D} context */
export function fitToScreen(context) {
  const { canvas } = context;
  const width = Math.round(canvas.clientWidth * devicePixelRatio), height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.reset();
  return { width, height };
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
