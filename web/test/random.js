/** A seeded generator, so that a failure can be run again. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return {
    below,
    pick: (choices) => choices[below(choices.length)],
    bytes: (length) => new Uint8Array(length).map(() => below(256)),
  };
}

export const hex = (text) => new Uint8Array(Buffer.from(text.replaceAll(/\s/g, ""), "hex"));
