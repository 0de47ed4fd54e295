/* Routes, stops and vehicles on the map. */
/** @import {Vehicle} from "../../types.js" */
/** @import {SiteMap} from "./site_map.js" */
import { remPx } from "../lib/dom.js";
import { choose } from "../lib/route.js";
import { arrivalsAt, dueText, routeChip, routeColour, vehicleName } from "../parts/vehicles.js";
import { PointNames } from "./labels.js";
import { explain, nameOf, Pins, pointsOf } from "./overlay.js";

const ARRIVALS_IN_TOOLTIP = 3;
const MOST_VEHICLES = 400;

export class TransitLayer {
  /** @type {Vehicle[]} */
  #vehicles = [];
  #pins;
  #names;
  #map;

  /** @param {SiteMap} map */
  constructor(map) {
    this.#map = map.leaflet;
    this.#pins = new Pins(map.leaflet);
    this.#names = new PointNames(map.leaflet, map.features("stop"));
    for (const route of map.features("route")) {
      const color = routeColour(route.properties.id);
      const line = L.polyline(pointsOf(route), { pane: "ways", color, weight: 0.28 * remPx() });
      explain(line, () => [`Route ${nameOf(route)}`]).addTo(map.leaflet);
    }
    for (const stop of map.features("stop")) {
      const { id } = stop.properties;
      const spot = L.circleMarker(pointsOf(stop)[0], {
        pane: "ways",
        className: "stop",
        radius: 0.3 * remPx(),
      });
      explain(spot, () => [nameOf(stop), ...this.#nextAt(id)])
        .on("click", () => choose({ stop: id, vehicle: null, list: "vehicles" }))
        .addTo(map.leaflet);
    }
  }

  /** @param {string} stop */
  #nextAt(stop) {
    return arrivalsAt(this.#vehicles, stop)
      .slice(0, ARRIVALS_IN_TOOLTIP)
      .map(({ vehicle, in_s }) => `${vehicleName(vehicle)}: ${dueText(in_s.mean)}`);
  }

  /**
   * @param {Vehicle[]} vehicles
   * @param {string | null} selected
   */
  show(vehicles, selected) {
    this.#vehicles = vehicles;
    const view = this.#map.getBounds();
    this.#names.show(true);
    const inView = vehicles.filter(({ lat, lon }) => view.contains([lat, lon]));
    this.#pins.show(
      inView.slice(0, MOST_VEHICLES).map((vehicle) => ({
        key: vehicle.id,
        at: L.latLng(vehicle.lat, vehicle.lon),
        layer: 3,
        content: routeChip(vehicle, vehicle.id === selected),
        tooltip: () => [
          vehicleName(vehicle),
          ...vehicle.arrivals
            .slice(0, ARRIVALS_IN_TOOLTIP)
            .map(({ name, in_s }) => `${name}: ${dueText(in_s.mean)}`),
        ],
        onClick: () => choose({ vehicle: vehicle.id, stop: null, list: "vehicles" }),
      })),
    );
  }
}
