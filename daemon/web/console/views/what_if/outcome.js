/* The difference that a scenario makes: on the map, by zone, and through time. */
/** @import {Comparison, Spread} from "../../../types.js" */
/** @import {Layout} from "../../data/twin.js" */
/** @import {ZoneLook} from "../../map/zones.js" */
/** @import {TimeChart} from "../../parts/time_chart.js" */
import { WHOLE_SITE, zoneName } from "../../data/figures.js";
import { parseTime } from "../../lib/calendar.js";
import { h } from "../../lib/dom.js";
import { count, range, signed } from "../../lib/format.js";
import { loadOf } from "../../lib/load.js";
import { redraw } from "../../lib/redraw.js";
import { panel } from "../../parts/blocks.js";
import { pointOf } from "../../parts/day_chart.js";
import { loadChip } from "../../parts/marks.js";

/** @typedef {Comparison["series"][0] & {name: string, capacity: number | null}} ZoneSeries */

const MOST_ROWS = 100;

/**
 * A change is coloured only where its whole range is on one side of 0.
 * @param {Spread} change
 */
const levelOfChange = ({ p05, p95 }) => (p05 > 0 ? "more" : p95 < 0 ? "fewer" : "unrated");

/** @param {Spread} change */
const changeChip = (change) =>
  h("span.load", { "data-level": levelOfChange(change) }, signed(change.mean));

export const changeLegend = () =>
  [
    ["more", "More people"],
    ["fewer", "Fewer"],
    ["unrated", "No clear change"],
  ].map(([level, label]) => h("li", {}, h("i.swatch", { "data-level": level }), label));

export class Outcome {
  selected;
  totals;
  #calendar;
  #timesS;
  #index;
  /** @type {ZoneSeries[]} */
  #zones;

  /**
   * It opens on the zone and the time at which the difference is greatest.
   * @param {Layout} layout
   * @param {Comparison} comparison
   */
  constructor({ site, calendar }, { times, series, totals }) {
    const capacities = new Map(site.zones.map(({ id, capacity }) => [id, capacity])).set(
      WHOLE_SITE,
      site.capacity,
    );
    this.totals = totals;
    this.#calendar = calendar;
    this.#timesS = times.map(parseTime);
    this.#zones = series
      .filter(({ kind, quantity }) => quantity === "occupancy" && ["site", "zone"].includes(kind))
      .map((one) => ({
        ...one,
        name: zoneName(site, one.subject),
        capacity: capacities.get(one.subject) ?? null,
      }));
    const sizes = times.map((_, index) =>
      this.#zones.reduce((sum, { change }) => sum + change[index].mean ** 2, 0),
    );
    this.#index = sizes.lastIndexOf(Math.max(...sizes));
    this.selected = this.#ranked()[0].subject;
  }

  get clock() {
    return this.#calendar.clock(this.#timesS[this.#index]);
  }

  #ranked() {
    /** @param {ZoneSeries} zone */
    const size = ({ change }) => Math.abs(change[this.#index].mean);
    return this.#zones.toSorted((a, b) => size(b) - size(a));
  }

  /** @param {string} id */
  select(id) {
    this.selected = id;
    redraw();
  }

  /** @returns {ZoneLook[]} */
  looks() {
    return this.#ranked().map(({ subject, name, change: { [this.#index]: change } }) => ({
      id: subject,
      name,
      level: levelOfChange(change),
      selected: subject === this.selected,
      figures: h("strong", {}, signed(change.mean)),
      lines: [name, `${signed(change.mean)} people, likely ${range(change, signed)}`],
    }));
  }

  /** @param {ZoneSeries} zone */
  #row({ subject, name, capacity, ...cases }) {
    const [baseline, scenario, change] = [cases.baseline, cases.scenario, cases.change].map(
      (one) => one[this.#index],
    );
    return h(
      "li",
      { "data-key": subject },
      h(
        "button.row",
        { "aria-pressed": subject === this.selected, onclick: () => this.select(subject) },
        h("span.name", {}, h("span", {}, name)),
        h("span.number", {}, changeChip(change)),
        h(
          "span.note",
          {},
          `${count(baseline.mean)} becomes ${count(scenario.mean)}`,
          loadChip(loadOf(scenario.mean, capacity)),
        ),
        h("span.range.note", {}, `Likely ${range(change, signed)}`),
      ),
    );
  }

  listPanel() {
    return panel(
      { name: "differences", title: `The difference at ${this.clock}`, note: "Largest first" },
      h(
        "ul.rows",
        {},
        this.#ranked()
          .slice(0, MOST_ROWS)
          .map((zone) => this.#row(zone)),
      ),
    );
  }

  #slider() {
    const slider = h("input", {
      type: "range",
      max: this.#timesS.length - 1,
      value: this.#index,
      "data-key": this.#timesS[0],
      "aria-label": "Time",
      "aria-valuetext": this.clock,
      oninput: ({ target }) => {
        this.#index = target.valueAsNumber;
        redraw();
      },
    });
    return h("div.timeline", {}, slider, h("time", {}, this.clock));
  }

  /** @param {TimeChart} chart */
  chartPanel(chart) {
    const zone = this.#zones.find(({ subject }) => subject === this.selected) ?? this.#zones[0];
    /** @param {Spread[]} spreads */
    const points = (spreads) =>
      spreads.map((spread, index) => pointOf(this.#timesS[index], spread));
    return panel(
      {
        name: "day",
        title: zone.name,
        note: `Simulated from the live state at ${this.#calendar.clock(this.#timesS[0])}`,
      },
      chart.show({
        description: `People in ${zone.name}, with and without the changes`,
        calendar: this.#calendar,
        capacity: zone.capacity,
        cursorS: this.#timesS[this.#index],
        series: [
          { label: "With the changes", colour: "forecast", points: points(zone.scenario) },
          {
            label: "As things are",
            colour: "strong-line",
            dashed: true,
            points: points(zone.baseline),
          },
        ],
      }),
      this.#slider(),
    );
  }
}
