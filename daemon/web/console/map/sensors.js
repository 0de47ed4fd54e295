/* Sensors on the map. Those at one spot, such as a gate's two counters, share a mark: the worst. */
/** @import {Sensor} from "../../types.js" */
/** @import {SiteMap} from "./site_map.js" */
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { link } from "../lib/route.js";
import { byHealth, healthOf, isWorking } from "../parts/marks.js";
import { Pins, pointsOf } from "./overlay.js";

/** Past this many, only those with a fault are marked. */
const MOST_MARKS = 200;

export class SensorLayer {
  #pins;
  #spots;

  /** @param {SiteMap} map */
  constructor(map) {
    this.#pins = new Pins(map.leaflet);
    this.#spots = new Map(
      map.features("sensor").map((sensor) => [sensor.properties.id, pointsOf(sensor)[0]]),
    );
  }

  /** @param {Sensor[]} sensors */
  show(sensors) {
    /** @type {Map<string, {at: L.LatLng, group: Sensor[]}>} */
    const groups = new Map();
    for (const sensor of sensors.toSorted(byHealth)) {
      const at = this.#spots.get(sensor.id);
      if (!at || (sensors.length > MOST_MARKS && isWorking(sensor))) continue;
      const key = `${at.lat} ${at.lng}`;
      if (!groups.get(key)?.group.push(sensor)) groups.set(key, { at, group: [sensor] });
    }
    this.#pins.show(
      [...groups].slice(0, MOST_MARKS).map(([key, { at, group }]) => ({
        key,
        at,
        content: sensorMark(group[0]),
        layer: 1,
        tooltip: () => [
          "Sensors",
          ...group.map((sensor) => `${sensor.name}: ${healthOf(sensor).label}`),
        ],
        onClick: () => location.assign(link("sensors")),
      })),
    );
  }
}

/** @param {Sensor} sensor */
function sensorMark(sensor) {
  const { tone, symbol } = healthOf(sensor);
  return h("span.sensor", { "data-tone": tone }, icon(isWorking(sensor) ? "sensor" : symbol));
}
