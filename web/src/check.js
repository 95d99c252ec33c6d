export const MAX_U32 = 0xffffffff;

/** @param {string} name @param {number} value @param {number} least @param {number} most */
export function checkInteger(name, value, least, most) {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(`${name} is ${value}: expected a whole number from ${least} to ${most}`);
  }
}
