/** The seconds over which the relay's and the players' rates are taken. */
export const smoothing = 2;

/**
 * The readings of the last few seconds, which turn the relay's running totals into rates.
 * @template T
 */
export class Recent {
  /** @type {{at: number, things: Map<string, T>}[]} */
  #readings = [];
  #span;
  #keyOf;

  /** @param {number} span in seconds @param {(thing: T) => string} keyOf */
  constructor(span, keyOf) {
    this.#span = span;
    this.#keyOf = keyOf;
  }

  /** @param {number} at in seconds @param {T[]} things */
  add(at, things) {
    this.#readings.push({ at, things: new Map(things.map((thing) => [this.#keyOf(thing), thing])) });
    while (this.#readings.length > 2 && this.#readings[1].at <= at - this.#span) this.#readings.shift();
  }

  clear() {
    this.#readings = [];
  }

  /**
   * Returns how fast a total grows, a second. It is NaN until the thing has been read twice.
   * @param {T} thing from the newest reading @param {(thing: T) => number} total
   */
  rate(thing, total) {
    const key = this.#keyOf(thing);
    const [oldest, newest] = [this.#readings.find(({ things }) => things.has(key)), this.#readings.at(-1)];
    const then = oldest?.things.get(key);
    return oldest && newest && then ? Math.max(total(thing) - total(then), 0) / (newest.at - oldest.at) : NaN;
  }
}
