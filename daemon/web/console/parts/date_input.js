/* A choice among the stored days. Only one is ever on the page. */
/** @import {Calendar} from "../lib/calendar.js" */
import { nowS } from "../data/twin.js";
import { keep } from "../lib/dom.js";
import { firstStoredS } from "./day_chart.js";

const input = keep(
  Object.assign(document.createElement("input"), { type: "date", ariaLabel: "Day" }),
);

/**
 * @param {Calendar} calendar
 * @param {string} date
 * @param {(date: string) => void} onChoose
 */
export function dateInput(calendar, date, onChoose) {
  const wanted = {
    min: calendar.date(firstStoredS() || nowS()),
    max: calendar.date(nowS()),
    defaultValue: date,
  };
  // Setting any of these, even to what it was, would wipe a date that is half typed.
  if (Object.entries(wanted).some(([name, value]) => Reflect.get(input, name) !== value))
    Object.assign(input, wanted, { value: date });
  input.onchange = () => input.value && input.validity.valid && onChoose(input.value);
  return input;
}
