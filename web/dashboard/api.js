// The admin API, as far as the dashboard uses it. Paths are relative, so a proxy may serve it under a prefix.

/**
 * @typedef {{count: number, total_seconds: number, worst_seconds: number}} Timing
 * @typedef {"config" | "operator" | "client" | "link"} Source
 * @typedef {{direct: number, relayed: number}} Comparison
 * @typedef {{counted: "wire" | "payload", to_player: Comparison, to_host: Comparison}} Traffic
 * @typedef {{state: "unknown" | "up" | "down", last_answer_seconds_ago: number | null, answering_players: number, unanswered_players: number,
 *   waiting_joins: number, failed_joins: number, last_failure_seconds_ago: number | null, last_failure?: string}} Host
 * @typedef {{reason: string, setting?: string, count: number, last_seconds_ago: number, last_remote?: string}} Refused
 * @typedef {{id: number, remote: string, connected_seconds: number, seconds_ago: number, reason: string, setting?: string, detail?: string}} Leaver
 * @typedef {{traffic: Traffic, bytes: Record<string, number>, drops: Record<string, number>, rounds: number, saturated_rounds: number, state_age: Timing}} Totals
 * @typedef {Totals & {version: string, game: string, upstream: string, listen: string[] | null, ready: boolean, uptime_seconds: number,
 *   host: Host, refusals: Refused[], recently_left: Leaver[]}} Status
 * @typedef {Totals & {id: number, remote: string, transport: string, output: string, connected_seconds: number,
 *   limit?: number, limit_from?: Source, ceiling?: number, ceiling_from?: Source, own_rate?: number, busy_seconds: number, host_silent: boolean,
 *   objects: number, to_player: {round_trip_seconds: number}}} Player
 * @typedef {{metres: number | null, degrees: number | null}} Deviation
 * @typedef {{key: string, id: string, prefab?: string, class?: string, kind?: string, role: string, anchor?: boolean, position?: number[],
 *   error: Deviation, missing?: boolean, age_seconds: number, priority: number, updates: number, bytes: number}} GameObject
 * @typedef {{up: number[], radius?: number, tolerance: Deviation, omitted: number, objects: GameObject[]}} World
 * @typedef {Player & {world: World | null}} Detail
 */

const tokenKey = "snaprelay-admin-token";
const patience = 8000;

/** Figures are shown as stale once they are this old, in seconds. They are asked for three times as often. */
export const staleAfter = 1.5;

/** The relay answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const forgetToken = () => sessionStorage.removeItem(tokenKey);
export const keepToken = (/** @type {string} */ token) => sessionStorage.setItem(tokenKey, token);

/**
 * @param {string} method @param {string} path @param {object} [body]
 * @returns {Promise<any>}
 */
export async function request(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  });
  const answer = response.headers.get("Content-Type") === "application/json" ? await response.json() : null;
  if (!response.ok) throw new Refusal(response.status, answer?.error ?? `HTTP ${response.status}`);
  return answer;
}
