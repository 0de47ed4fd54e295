/* Vehicles and their arrivals: the fleet, one vehicle's stops, and one stop's board. */
/** @import {Spread, Vehicle} from "../../types.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Layout} from "../data/twin.js" */
import { nowS, twin } from "../data/twin.js";
import { MINUTE_S, parseTime } from "../lib/calendar.js";
import { h } from "../lib/dom.js";
import { count, duration, range, sentence } from "../lib/format.js";
import { choose, route } from "../lib/route.js";
import { button, empty } from "./blocks.js";
import { badge } from "./marks.js";

const FIX_IS_OLD_AFTER_S = 2 * MINUTE_S;
const ON_TIME_WITHIN_S = MINUTE_S;
const MOST_ROWS = 100;

/** @type {WeakMap<Layout, Map<string, string | undefined>>} */
const colours = new WeakMap();

/**
 * The timetable's own colour for a route, where it gives one.
 * @param {string} id
 */
export function routeColour(id) {
  const { layout } = twin;
  if (layout && !colours.has(layout)) {
    const routes = layout.features.filter(({ properties }) => properties.role === "route");
    colours.set(
      layout,
      new Map(routes.map(({ properties }) => [properties.id, properties.colour])),
    );
  }
  const digits = (layout && colours.get(layout)?.get(id))?.match(/^#?([\da-f]{6})$/i)?.[1];
  return `#${digits ?? "3f7fc4"}`;
}

/** @param {Vehicle} vehicle */
export const vehicleName = ({ route_name, headsign }) =>
  headsign ? `${route_name} to ${headsign}` : route_name;

/** @param {number} inS */
export const dueText = (inS) => (inS < MINUTE_S / 2 ? "due" : duration(Math.max(inS, MINUTE_S)));

/** @param {Spread} inS */
function dueRange({ p05, p95 }) {
  const [unitS, unit] = p95 < 2 * MINUTE_S ? [1, "s"] : [MINUTE_S, "min"];
  return `${range({ p05: Math.max(p05, 0) / unitS, p95: Math.max(p95, 0) / unitS })} ${unit}`;
}

/** @param {Vehicle} vehicle */
function doubtAbout({ state, fix_time }) {
  const ageS = nowS() - parseTime(fix_time);
  if (ageS > FIX_IS_OLD_AFTER_S) return `No fix for ${duration(ageS)}`;
  return ["running", "waiting"].includes(state) ? "" : sentence(state);
}

/**
 * @param {Vehicle} vehicle
 * @param {boolean} [selected]
 */
export function routeChip(vehicle, selected = false) {
  const marks = { "data-doubted": Boolean(doubtAbout(vehicle)), "data-selected": selected };
  return h(
    "span.route",
    { style: `--route: ${routeColour(vehicle.route)}`, ...marks },
    vehicle.route_name,
  );
}

/**
 * Soonest first.
 * @param {Vehicle[]} vehicles
 * @param {string} stop
 */
export function arrivalsAt(vehicles, stop) {
  return vehicles
    .flatMap((vehicle) =>
      vehicle.arrivals.filter((call) => call.stop === stop).map((call) => ({ ...call, vehicle })),
    )
    .sort((a, b) => a.in_s.mean - b.in_s.mean);
}

/** @param {Vehicle} vehicle */
function standing(vehicle) {
  const { delay_s, on_board } = vehicle;
  const doubt = doubtAbout(vehicle);
  const lateness =
    delay_s === undefined
      ? ""
      : Math.abs(delay_s) < ON_TIME_WITHIN_S
        ? "On time"
        : `${duration(Math.abs(delay_s))} ${delay_s > 0 ? "late" : "early"}`;
  return [
    doubt && badge({ label: doubt, tone: "warning", symbol: "warning" }),
    [lateness, on_board && `${count(on_board.mean)} on board`].filter(Boolean).join(" · "),
  ];
}

/**
 * @param {{key: string, title: Child, note?: Child, inS?: Spread, onclick: () => void}} row
 */
function arrivalRow({ key, title, note, inS, onclick }) {
  return h(
    "li",
    { "data-key": key },
    h(
      "button.arrival.row",
      { onclick },
      h("span.name", {}, title),
      h("span.number", {}, inS && dueText(inS.mean)),
      h("span.note", {}, note),
      h("span.range.note", {}, inS && dueRange(inS)),
    ),
  );
}

/**
 * @param {Vehicle} vehicle
 * @param {Vehicle["arrivals"][0]} [call] By default, its next.
 */
function vehicleRow(vehicle, call) {
  const next = call ?? vehicle.arrivals[0];
  return arrivalRow({
    key: `${vehicle.id} ${call?.sequence}`,
    title: [routeChip(vehicle), vehicle.headsign],
    note: [...standing(vehicle), !call && next && ` · next ${next.name}`],
    inS: next?.in_s,
    onclick: () => choose({ vehicle: vehicle.id, stop: null }),
  });
}

/**
 * @param {Child} title
 * @param {Child} note
 * @param {HTMLElement[]} rows
 */
function board(title, note, rows) {
  const back = button("All vehicles", () => choose({ vehicle: null, stop: null }), "previous");
  return [
    h("div.board", {}, h("div", {}, h("h3", {}, title), h("p.note", {}, note)), back),
    rows.length ? h("ul.rows", {}, rows.slice(0, MOST_ROWS)) : empty("No arrivals are expected."),
  ];
}

/**
 * The fleet, or the vehicle or the stop that has been chosen.
 * @param {Layout} layout
 * @param {Vehicle[]} vehicles
 */
export function vehicleList({ features }, vehicles) {
  const vehicle = vehicles.find(({ id }) => id === route.choices.get("vehicle"));
  if (vehicle) {
    const rows = vehicle.arrivals.map(({ stop, name, sequence, in_s }) =>
      arrivalRow({
        key: `${sequence}`,
        title: name,
        inS: in_s,
        onclick: () => choose({ stop, vehicle: null }),
      }),
    );
    return board([routeChip(vehicle), vehicle.headsign], standing(vehicle), rows);
  }
  const stop = features.find(
    ({ properties: { role, id } }) => role === "stop" && id === route.choices.get("stop"),
  );
  if (stop) {
    const calls = arrivalsAt(vehicles, stop.properties.id);
    return board(
      stop.properties.name,
      "Next arrivals",
      calls.map((call) => vehicleRow(call.vehicle, call)),
    );
  }
  if (!vehicles.length) return empty("No vehicle is reporting.");
  const sorted = vehicles.toSorted((a, b) =>
    vehicleName(a).localeCompare(vehicleName(b), "en", { numeric: true }),
  );
  return h(
    "ul.rows",
    {},
    sorted.slice(0, MOST_ROWS).map((one) => vehicleRow(one)),
  );
}
