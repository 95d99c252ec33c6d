// What the demo streams. internal/lab/demo/compare has the same shapes, with their meanings.

/**
 * @typedef {{loss: number, delay: number, bandwidth: number}} Link
 * @typedef {Link & {preset: string, output: string}} Settings
 * @typedef {{reach: number, players: number, links: (Link & {name: string})[], presets: string[], outputs: string[]}} Setup
 * @typedef {(number[] | null)[]} Bodies each a position and a quaternion, in thousandths
 * @typedef {{bodies: Bodies, moving: number[], sent: number}} Truth
 * @typedef {{
 *   status: "joining" | "playing" | "lagging" | "off" | "far_off" | "stalled" | "disconnected", reason: string, drops: number,
 *   bodies: Bodies, own: number, wire: number, ownAge: number | null, error: number | null, behind: number,
 * }} Player
 * @typedef {{controls: Settings, rate: number, truth: Truth, direct: Player, relayed: Player}} Frame
 */

export {};
