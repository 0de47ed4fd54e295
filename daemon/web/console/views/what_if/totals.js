/* What a scenario does to a visit, over the whole run. */
/** @import {Comparison} from "../../../types.js" */
import { MINUTE_S } from "../../lib/calendar.js";
import { h } from "../../lib/dom.js";
import { count, decimal, range, signed, signedDecimal } from "../../lib/format.js";
import { panel } from "../../parts/blocks.js";

/** docs/scenarios.md describes the quantities. */
const MEASURES = [
  { quantity: "visitors", label: "Visitors", unit: 1, tenths: false },
  { quantity: "walked_m", label: "Metres walked, each", unit: 1, tenths: false },
  { quantity: "queued_s", label: "Minutes queued, each", unit: MINUTE_S, tenths: true },
  { quantity: "places_seen", label: "Places seen in a visit", unit: 1, tenths: true },
  { quantity: "stay_s", label: "Minutes in a visit", unit: MINUTE_S, tenths: true },
];

/**
 * @param {string} label
 * @param {string} value
 * @param {string} before
 * @param {string} likely
 */
const row = (label, value, before, likely) =>
  h(
    "li.row",
    {},
    h("span.name", {}, h("span", {}, label)),
    h("span.number", {}, value),
    h("span.note", {}, before),
    h("span.range.note", {}, `Likely ${likely}`),
  );

/**
 * Nothing, where the change is too small to show.
 * @param {typeof MEASURES[0]} measure
 * @param {Comparison["totals"][0]} total
 */
function measureRow({ label, unit, tenths }, { baseline, scenario, change }) {
  const [plain, withSign] = (tenths ? [decimal, signedDecimal] : [count, signed]).map(
    (format) => (/** @type {number} */ value) => format(value / unit),
  );
  if ([change.p05, change.p95].every((end) => withSign(end) === withSign(0))) return [];
  const before = `${plain(baseline.mean)} becomes ${plain(scenario.mean)}`;
  return row(label, withSign(change.mean), before, range(change, withSign));
}

/**
 * @param {Comparison["totals"]} totals
 * @param {Map<string, string>} places Their names, by id.
 */
export function totalsPanel(totals, places) {
  const rides = totals
    .filter(({ quantity, baseline }) => quantity === "riders" && !baseline.mean)
    .map(({ subject, scenario }) => {
      const [from, to] = subject.split("/").map((id) => places.get(id));
      return row(`Riders to ${to}`, count(scenario.mean), `From ${from}`, range(scenario));
    });
  const measures = MEASURES.flatMap((measure) =>
    totals
      .filter(({ kind, quantity }) => kind === "site" && quantity === measure.quantity)
      .flatMap((total) => measureRow(measure, total)),
  );
  return (
    rides.length + measures.length > 0 &&
    panel({ name: "totals", title: "Over the whole run" }, h("ul.rows", {}, rides, measures))
  );
}
