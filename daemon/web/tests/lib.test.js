/* What can be tested without a browser. */
/** @import {Sensor, Zone} from "../types.js" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { figuresOf } from "../console/data/figures.js";
import { addDays, Calendar, HOUR_S, parseTime, utcText } from "../console/lib/calendar.js";
import { count, duration, signed } from "../console/lib/format.js";
import { levelOf, loadOf } from "../console/lib/load.js";
import { isWorking } from "../console/parts/marks.js";

// Among them are half-hour shifts, and clocks that change at midnight in both directions.
const ZONES = [
  "UTC",
  "Europe/London",
  "America/Santiago",
  "America/Havana",
  "Australia/Lord_Howe",
  "Asia/Kathmandu",
  "Pacific/Kiritimati",
];

test("every day of a year starts at its own first second", () => {
  for (const zone of ZONES) {
    const calendar = new Calendar(zone);
    for (let date = "2024-01-01"; date < "2025"; date = addDays(date, 1)) {
      const startS = calendar.dayStartS(date);
      assert.equal(calendar.date(startS), date, zone);
      assert.equal(calendar.date(startS - 1), addDays(date, -1), zone);
    }
  }
});

test("the day that the clocks go back has 25 hours, and one of them twice", () => {
  const calendar = new Calendar("Europe/Berlin");
  const [startS, endS] = calendar.dayS("2026-10-25");
  assert.equal(endS - startS, 25 * HOUR_S);
  for (const time of ["2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"])
    assert.equal(calendar.clock(parseTime(time)), "02:30");
});

test("a zone's level agrees with the percentage that is shown", () => {
  const names = [0, 494, 496, 894, 896, 994, 996, 5000].map(
    (people) => levelOf(loadOf(people, 1000)).name,
  );
  assert.deepEqual(names, ["quiet", "quiet", "steady", "busy", "tight", "tight", "over", "over"]);
  assert.equal(levelOf(loadOf(5000, null)).name, "unrated");
});

test("numbers and durations round without showing 60 minutes or minus zero", () => {
  assert.deepEqual([59.4, 59.6, 3590, 5400].map(duration), ["59 s", "1 min", "1 h", "1 h 30 min"]);
  assert.deepEqual([-0.2, 1234.5, -3].map(signed), ["0", "+1,235", "−3"]);
  assert.deepEqual([null, NaN, 0].map(count), ["–", "–", "0"]);
});

test("a sensor is working only if it has been heard, and has no fault", () => {
  const sound = { state: "ok", last_time: utcText(0), offline: false, clock_fault: false };
  const faults = [
    {},
    { last_time: null },
    { offline: true },
    { clock_fault: true },
    { state: "wild" },
  ];
  assert.deepEqual(
    faults.map((fault) => isWorking(/** @type {Sensor} */ ({ ...sound, ...fault }))),
    [true, false, false, false, false],
  );
});

test("an old forecast is shown by how far ahead it still is, unless a newer one has overtaken it", () => {
  const spread = { mean: 1, p05: 0, p95: 2 };
  const forecasts = [
    [60, -5],
    [600, 590],
    [3600, 3000],
    [7200, 2900],
    [21600, 9000],
  ].map(([horizon_s, timeS]) => ({
    horizon_s,
    time: utcText(timeS),
    occupancy: spread,
    zones: [],
  }));
  const occupancy = /** @type {Zone} */ (spread);
  const [whole] = figuresOf({ time: utcText(0), occupancy, zones: [], forecasts });
  assert.deepEqual(
    whole.outlooks.map(({ leadS }) => leadS),
    [600, 3000, 9000],
  );
});
