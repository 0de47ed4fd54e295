/* What every layer of the map needs: positions, tooltips and markers that follow a list. */
/** @import {Feature, Position} from "../../types.js" */
/** @import {Child} from "../lib/dom.js" */
import { h, patch } from "../lib/dom.js";

/** @param {Position} position */
export const toLatLng = ([x, y]) => L.latLng(y, x);

/** @param {Feature} feature */
export const nameOf = ({ properties }) => properties.name ?? properties.id;

/**
 * Whether people go to a place. Most of an imported map's are junctions, which they only pass.
 * @param {Feature} place
 */
export const isDestination = ({ properties }) => properties.gate || properties.attraction !== 0;

/**
 * By id.
 * @param {Feature[]} features
 */
export function placeNames(features) {
  const places = features.filter(({ properties }) => properties.role === "place");
  return new Map(places.map((place) => [place.properties.id, nameOf(place)]));
}

/**
 * A feature's points: itself, its line, or the outer ring of its polygon.
 * @param {Feature} feature
 * @returns {L.LatLng[]}
 */
export function pointsOf({ geometry }) {
  if (!geometry) return [];
  const { type, coordinates } = geometry;
  return (type === "Point" ? [coordinates] : type === "Polygon" ? coordinates[0] : coordinates).map(
    toLatLng,
  );
}

/**
 * The only way that a layer gets a tooltip, since Leaflet would take a string as markup.
 * @template {L.Layer} T
 * @param {T} layer
 * @param {() => string[]} lines The first is a heading.
 */
export function explain(layer, lines) {
  const content = () =>
    h(
      "div",
      {},
      lines().map((line, index) => h(index ? "p" : "strong", {}, line)),
    );
  // eslint-disable-next-line no-restricted-syntax
  return layer.bindTooltip(content, {
    sticky: true,
    direction: "top",
    offset: [0, -8],
    opacity: 1,
  });
}

/**
 * @param {L.Path} path One that is on the map.
 * @param {Record<string, string | boolean>} data
 */
export function setData(path, data) {
  const { dataset } = /** @type {SVGElement} */ (path.getElement());
  for (const [key, value] of Object.entries(data))
    if (dataset[key] !== String(value)) dataset[key] = String(value);
}

/**
 * @typedef {object} Pin
 * @property {string} key
 * @property {L.LatLng} at
 * @property {Child} content
 * @property {number} layer Higher is in front.
 * @property {() => string[]} [tooltip]
 * @property {() => void} [onClick]
 */

/** Leaflet stacks markers by their height on the screen, so layers are further apart than that. */
const LAYER_DEPTH = 10_000;

/** Markers are for the pointer. All that they show or do is also in a list or a form. */
export class Pins {
  /** @type {Map<string, {marker: L.Marker, element: HTMLElement, pin: Pin}>} */
  #held = new Map();
  #map;

  /** @param {L.Map} map */
  constructor(map) {
    this.#map = map;
  }

  /** @param {Pin} pin */
  #add(pin) {
    const element = h("div.pin");
    const icon = L.divIcon({ html: element, className: "", iconSize: [0, 0] });
    const interactive = Boolean(pin.tooltip ?? pin.onClick);
    const marker = L.marker(pin.at, {
      icon,
      interactive,
      keyboard: false,
      zIndexOffset: LAYER_DEPTH * pin.layer,
    });
    const held = { marker, element, pin };
    if (pin.tooltip) explain(marker, () => held.pin.tooltip?.() ?? []);
    marker.on("click", () => held.pin.onClick?.()).addTo(this.#map);
    this.#held.set(pin.key, held);
    return held;
  }

  /** @param {Pin[]} pins */
  show(pins) {
    const keys = new Set(pins.map(({ key }) => key));
    for (const [key, { marker }] of this.#held)
      if (!keys.has(key) && this.#held.delete(key)) marker.remove();
    for (const pin of pins) {
      const held = this.#held.get(pin.key) ?? this.#add(pin);
      if (!held.marker.getLatLng().equals(pin.at)) held.marker.setLatLng(pin.at);

      held.pin = pin;
      patch(held.element, pin.content);
    }
  }
}
