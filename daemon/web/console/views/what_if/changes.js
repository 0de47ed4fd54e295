/* The kinds of change that can be picked, and the scenario that a list of them makes. */
/** @import {Target} from "../../map/ways.js" */
import { MINUTE_S } from "../../lib/calendar.js";
import { count, duration } from "../../lib/format.js";

/**
 * @typedef {"site" | "gate" | "place" | "path"} Sort
 * @typedef {{sort: Sort, name: string, target: Target | null}} Spot
 * @typedef {{label: string, value: number, min: number, max: number}} Amount
 *
 * @typedef {object} Kind
 * @property {string} label
 * @property {Sort[]} sorts Where it can be made.
 * @property {string} list The key of the scenario that it goes in; see docs/scenarios.md.
 * @property {Amount} [amount]
 * @property {boolean} [hasFarEnd]
 * @property {(change: Change) => object} keys
 * @property {(change: Change) => string} describe
 *
 * @typedef {object} Change
 * @property {Kind} kind
 * @property {Spot} spot
 * @property {Spot} [farEnd]
 * @property {number} amount
 * @property {number} startS From now.
 * @property {number} lastsS 0: it does not end.
 */

/** @param {Spot} [spot] */
const placeOf = (spot) => (spot?.target && "place" in spot.target ? spot.target.place : undefined);

/** @type {Kind[]} */
export const KINDS = [
  {
    label: "Close it",
    sorts: ["gate", "place", "path"],
    list: "closures",
    keys: ({ spot }) => ({ ...spot.target }),
    describe: ({ spot }) => `Close ${spot.name}`,
  },
  {
    label: "Change arrivals",
    sorts: ["site", "gate"],
    list: "demand",
    amount: { label: "Per cent of usual", value: 150, min: 0, max: 1000 },
    keys: ({ spot, amount }) => ({ gate: placeOf(spot), factor: amount / 100 }),
    describe: ({ spot, amount }) => `${spot.name}: arrivals at ${count(amount)}%`,
  },
  {
    label: "A crowd arrives",
    sorts: ["gate"],
    list: "bursts",
    amount: { label: "People", value: 200, min: 1, max: 100_000 },
    keys: ({ spot, amount }) => ({ gate: placeOf(spot), people: amount }),
    describe: ({ spot, amount }) => `${count(amount)} more people at ${spot.name}`,
  },
  {
    label: "Change its appeal",
    sorts: ["place"],
    list: "attractions",
    amount: { label: "Per cent of usual", value: 300, min: 0, max: 10_000 },
    keys: ({ spot, amount }) => ({ ...spot.target, factor: amount / 100 }),
    describe: ({ spot, amount }) => `${spot.name}: appeal at ${count(amount)}%`,
  },
  {
    label: "Change walking speed",
    sorts: ["site", "path"],
    list: "speeds",
    amount: { label: "Per cent of usual", value: 50, min: 10, max: 300 },
    keys: ({ spot, amount }) => ({ ...spot.target, factor: amount / 100 }),
    describe: ({ spot, amount }) => `${spot.name}: walking speed at ${count(amount)}%`,
  },
  {
    label: "Run a shuttle",
    sorts: ["gate", "place"],
    list: "links",
    amount: { label: "Speed in km/h", value: 20, min: 1, max: 200 },
    hasFarEnd: true,
    keys: ({ spot, farEnd, amount }) => ({
      from: placeOf(spot),
      to: placeOf(farEnd),
      speed_kmh: amount,
    }),
    describe: ({ spot, farEnd, amount }) =>
      `Shuttle between ${spot.name} and ${farEnd?.name} at ${count(amount)} km/h`,
  },
];

/** @param {Change} change */
export function timing({ startS, lastsS }) {
  const start = startS ? `In ${duration(startS)}` : "From now";
  return lastsS ? `${start}, for ${duration(lastsS)}` : start;
}

/** @param {Change[]} changes */
export function scenarioOf(changes) {
  /** @type {Record<string, object[]>} */
  const lists = {};
  for (const change of changes) {
    const { kind, startS, lastsS } = change;
    const start = `+${startS / MINUTE_S}m`;
    const end = lastsS ? `+${(startS + lastsS) / MINUTE_S}m` : undefined;
    (lists[kind.list] ??= []).push({ ...kind.keys(change), start, end });
  }
  return { name: changes.map((change) => change.kind.describe(change)).join("; "), ...lists };
}
