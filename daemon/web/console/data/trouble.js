/* Whether the numbers on the screen can be taken as live, and if not, why. */
import { parseTime } from "../lib/calendar.js";
import { duration, sentence } from "../lib/format.js";
import { SILENCE_LIMIT_MS } from "./events.js";
import { nowS, twin } from "./twin.js";

/** @typedef {{title: string, detail: string}} Trouble */

const LATE_AFTER_STEPS = 3;
const LATE_AFTER_S = 30;

function numbersDate() {
  const calendar = twin.layout?.calendar;
  return calendar && nowS() ? `These numbers are from ${calendar.clock(nowS())}.` : "";
}

/** It goes by the daemon's clock or by time elapsed, since the device's own clock may be wrong. */
function lateS() {
  if (!twin.layout || !twin.status || !nowS()) return 0;
  const { clock, step_s } = twin.layout.site;
  const behindS =
    clock === "wall"
      ? parseTime(twin.status.clock) - nowS()
      : (performance.now() - twin.advancedMs) / 1000;
  return behindS > Math.max(LATE_AFTER_STEPS * step_s, LATE_AFTER_S) ? behindS : 0;
}

/** @returns {Trouble | null} */
export function trouble() {
  const silentMs = Date.now() - twin.heardMs;
  if (twin.connection === "lost" || (twin.connection === "open" && silentMs > SILENCE_LIMIT_MS)) {
    const silence = twin.heardMs ? `Nothing heard for ${duration(silentMs / 1000)}.` : "";
    return { title: "Connection lost", detail: `${numbersDate()} ${silence} Trying again.` };
  }
  if (twin.connection !== "open") return null;
  if (twin.status?.ready === false)
    return { title: "Not live", detail: `${sentence(twin.status.reason ?? "not ready")}.` };
  if (lateS())
    return { title: "Stale data", detail: `${numbersDate()} No update for ${duration(lateS())}.` };
  if (twin.state?.occupancy?.evidence === "stale") {
    const ageS = twin.state.occupancy.evidence_age_s;
    const silence = ageS === null ? "has reported yet" : `has been usable for ${duration(ageS)}`;
    return {
      title: "Stale data",
      detail: `No sensor ${silence}. These numbers are the simulation's own guess.`,
    };
  }
  return null;
}
