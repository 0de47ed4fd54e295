/* Numbers as people read them. Whatever is missing is a dash. */
import { DAY_S, HOUR_S, MINUTE_S } from "./calendar.js";

/** @typedef {number | null | undefined} Figure */

export const MISSING = "–";

/**
 * @param {Intl.NumberFormatOptions} options
 * @returns {(value: Figure) => string}
 */
function formatter(options) {
  const format = new Intl.NumberFormat("en-GB", options);
  return (value) =>
    Number.isFinite(value) ? format.format(Number(value)).replace("-", "−") : MISSING;
}

const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1 };

export const count = formatter({ maximumFractionDigits: 0 });
export const signed = formatter({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
export const decimal = formatter(TENTHS);
export const signedDecimal = formatter({ ...TENTHS, signDisplay: "exceptZero" });
export const percent = formatter({ style: "percent" });

/**
 * @param {{p05: number, p95: number}} spread
 * @param {(value: number) => string} [format]
 */
export function range({ p05, p95 }, format = count) {
  return `${format(p05)}${format === count ? "–" : " to "}${format(p95)}`;
}

/** @param {Figure} seconds */
export function duration(seconds) {
  if (!Number.isFinite(seconds)) return MISSING;
  const whole = Math.max(0, Math.round(Number(seconds)));
  if (whole < MINUTE_S) return `${whole} s`;
  if (whole >= 2 * DAY_S) return `${Math.round(whole / DAY_S)} days`;
  const minutes = Math.round(whole / MINUTE_S);
  if (minutes * MINUTE_S < HOUR_S) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** @param {number} seconds */
export const ago = (seconds) => (seconds < 1 ? "just now" : `${duration(seconds)} ago`);

/**
 * @param {number} amount
 * @param {string} noun One that takes an s.
 */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/**
 * "out_of_service" becomes "Out of service".
 * @param {string} name
 */
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
