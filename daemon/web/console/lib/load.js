/* The load scale. Its colours run in order of lightness, so that no hue has to be told apart. */

/** Each level runs from its share of capacity up to the next. */
export const LEVELS = [
  { name: "quiet", label: "Quiet", from: 0 },
  { name: "steady", label: "Steady", from: 0.5 },
  { name: "busy", label: "Busy", from: 0.75 },
  { name: "tight", label: "Nearly full", from: 0.9 },
  { name: "over", label: "Over capacity", from: 1 },
];

const NO_CAPACITY = { name: "unrated", label: "No capacity set", from: 0 };

/**
 * The share of capacity, to the whole percent that is shown. NaN without a capacity.
 * @param {number} people
 * @param {number | null | undefined} capacity
 */
export const loadOf = (people, capacity) =>
  capacity ? Math.round((100 * people) / capacity) / 100 : NaN;

/** @param {number} load */
export const levelOf = (load) => LEVELS.findLast(({ from }) => load >= from) ?? NO_CAPACITY;
