/* Changes that have really happened, and that the live twin has been told of. */
/** @import {Applied} from "../../../types.js" */
/** @import {Layout} from "../../data/twin.js" */
/** @import {Change} from "./changes.js" */
import { Resource } from "../../data/resource.js";
import { nowS, twin } from "../../data/twin.js";
import { parseTime } from "../../lib/calendar.js";
import { h } from "../../lib/dom.js";
import { askOperator, write } from "../../parts/access.js";
import { button, panel } from "../../parts/blocks.js";
import { notify } from "../../parts/dialog.js";
import { scenarioOf } from "./changes.js";

/** @type {Resource<{changes: Applied[]}>} */
const applied = new Resource();

/** Another operator may apply one, so this follows the heartbeat. */
export const appliedChanges = () => applied.read("v1/changes", twin.status?.clock)?.changes ?? [];

/**
 * With its times by the clock, which stay true, and tell it from the same change at another time.
 * @param {Layout} layout
 * @param {Change} change
 */
function dated({ calendar }, change) {
  const startS = nowS() + change.startS;
  const end = change.lastsS ? ` to ${calendar.clock(startS + change.lastsS)}` : "";
  return `${change.kind.describe(change)}, from ${calendar.clock(startS)}${end}`;
}

/**
 * @param {Layout} layout
 * @param {Change[]} changes
 * @param {() => void} onApplied
 */
export function askToApply(layout, changes, onApplied) {
  const lines = () => changes.map((change) => dated(layout, change));
  async function act() {
    await write("POST", "v1/changes", { ...scenarioOf(changes), name: lines().join("; ") });
    notify("The live twin has been told.");
    onApplied();
  }
  const caution =
    "Do this only for what has really happened, or is sure to. Everyone's estimates, " +
    "forecasts and alerts will follow it until it ends or is withdrawn.";
  const fields = [...lines().map((line) => h("strong", {}, line)), h("p.note", {}, caution)];
  return askOperator({ title: "Apply to the live twin", verb: "Apply", fields, act });
}

/** @param {string} name */
function askToWithdraw(name) {
  return askOperator({
    title: "Withdraw this change",
    verb: "Withdraw",
    fields: [h("strong", {}, name), h("p.note", {}, "From now on, the twin goes without it.")],
    act: () => write("DELETE", `v1/changes/${encodeURIComponent(name)}`),
  });
}

/** @param {Layout} layout */
export function appliedPanel({ calendar }) {
  const rows = appliedChanges().map(({ applied: time, scenario: { name } }) =>
    h(
      "li",
      { "data-key": name },
      h("p", {}, name, h("small", {}, `Applied ${calendar.moment(parseTime(time), nowS())}`)),
      button("Withdraw", () => askToWithdraw(name)),
    ),
  );
  return (
    rows.length > 0 &&
    panel({ name: "applied", title: "In force in the live twin" }, h("ul.chosen", {}, rows))
  );
}
