/* Four figures: how many are here, where it is fullest, where it will be, and whether to believe it. */
/** @import {Figure} from "../../data/figures.js" */
/** @import {Layout} from "../../data/twin.js" */
/** @import {Moment} from "./view.js" */
import { byLoad, outlookOf } from "../../data/figures.js";
import { readSensors } from "../../data/twin.js";
import { h } from "../../lib/dom.js";
import { count, duration, MISSING, range } from "../../lib/format.js";
import { badge, EVIDENCE, isWorking, loadChip, tile, trendMark } from "../../parts/marks.js";

/**
 * @param {string} label
 * @param {(Pick<Figure, "name" | "mean" | "p05" | "p95" | "load" | "capacity">) | undefined} zone
 * @param {string} absence
 */
function zoneTile(label, zone, absence) {
  if (!zone) return tile(label, MISSING, absence);

  const amount = `${count(zone.mean)} ${zone.capacity ? `of ${count(zone.capacity)}` : "people"}`;
  return tile(
    label,
    [h("span.name", {}, zone.name), loadChip(zone.load)],
    `${amount}, likely ${range(zone)}`,
  );
}

/** @param {Moment} moment */
function aheadTile({ live, whole, zones, aheadS }) {
  const outlooks = (zones.length || !whole ? zones : [whole]).flatMap((zone) => {
    const outlook = outlookOf(zone, aheadS);
    return outlook ? [{ ...zone, ...outlook }] : [];
  });
  const [fullest] = outlooks.sort(byLoad);
  const label = fullest ? `Fullest in ${duration(fullest.leadS)}` : "Forecast";
  return zoneTile(label, fullest, live ? "None has been made yet" : "None in a replay");
}

/** @param {Moment} moment */
function trustTile({ live, zones }) {
  const tally = Object.keys(EVIDENCE)
    .map((kind) => ({ kind, amount: zones.filter(({ evidence }) => evidence === kind).length }))
    .filter(({ amount }) => amount);
  const note = tally.length
    ? `Zones: ${tally.map(({ kind, amount }) => `${amount} ${kind}`).join(", ")}`
    : "";
  const sensors = live ? readSensors() : undefined;
  if (!sensors) return tile("Sensors working", MISSING, note);
  const down = sensors.filter((sensor) => !isWorking(sensor)).length;
  return tile(
    "Sensors working",
    [
      `${count(sensors.length - down)} of ${count(sensors.length)}`,
      down > 0 && badge({ label: `${count(down)} down`, tone: "danger", symbol: "warning" }),
    ],
    note,
  );
}

/**
 * @param {Layout} layout
 * @param {Moment} moment
 */
export function headlines({ calendar }, moment) {
  const { live, timeS, whole, zones } = moment;
  const when = live ? "now" : `at ${calendar.clock(timeS)}`;
  return h(
    "dl.tiles",
    {},
    tile(
      `People ${when}`,
      whole ? [count(whole.mean), loadChip(whole.load)] : MISSING,
      whole && [`Likely ${range(whole)}`, trendMark(whole)],
    ),
    zoneTile(
      `Fullest ${when}`,
      zones.find(({ mean }) => mean >= 0.5),
      zones.length ? "Every zone is empty" : "",
    ),
    aheadTile(moment),
    trustTile(moment),
  );
}
