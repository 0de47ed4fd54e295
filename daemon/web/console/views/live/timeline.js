/* The slider that replays any stored moment. */
/** @import {Layout} from "../../data/twin.js" */
import { nowS } from "../../data/twin.js";
import { parseTime, utcText } from "../../lib/calendar.js";
import { h, keep } from "../../lib/dom.js";
import { choose, route } from "../../lib/route.js";
import { button, iconButton } from "../../parts/blocks.js";
import { dateInput } from "../../parts/date_input.js";
import { firstStoredS } from "../../parts/day_chart.js";

const PLAY_TICK_MS = 500;
const PLAY_TICKS_PER_SLIDER = 120;

/** NaN while the view is live. */
export const replayedS = () => parseTime(route.choices.get("at") ?? "");

/** @param {number} timeS At or after the present, the view goes live. */
export function replayAt(timeS) {
  const storedS = Math.max(Math.round(timeS), firstStoredS() || 0);
  choose({ at: storedS < nowS() ? utcText(storedS) : null });
}

export class Timeline {
  #slider = keep(document.createElement("input"));
  #timer = 0;

  constructor() {
    Object.assign(this.#slider, { type: "range", ariaLabel: "Time" });
    this.#slider.oninput = () => replayAt(this.#slider.valueAsNumber);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
  }

  #togglePlay() {
    const { min, max, step } = this.#slider;
    const strideS = Math.max(Number(step), (Number(max) - Number(min)) / PLAY_TICKS_PER_SLIDER);
    const advance = () => (replayedS() ? replayAt(replayedS() + strideS) : this.#pause());
    if (this.#timer) this.#pause();
    else this.#timer = window.setInterval(advance, PLAY_TICK_MS);
    replayAt(replayedS() || Number(min));
  }

  /**
   * It covers the stored part of one day, in whole steps. Its right end is the present.
   * @param {Layout} layout
   * @param {number} timeS
   */
  #placeSlider({ site, calendar }, timeS) {
    const [startS, endS] = calendar.dayS(calendar.date(timeS));
    const step = Math.ceil(site.step_s);
    const min = Math.floor(Math.max(startS, firstStoredS() || timeS) / step) * step;
    const max = endS > nowS() ? Math.ceil(nowS() / step) * step : endS - step;
    Object.assign(this.#slider, { min, max, step, value: replayedS() || max });
    this.#slider.ariaValueText = replayedS() ? calendar.clock(timeS) : "Live";
  }

  /** @param {Layout} layout */
  show(layout) {
    const { calendar } = layout;
    const timeS = replayedS() || nowS();
    const date = calendar.date(timeS);
    const playing = Boolean(this.#timer && replayedS());
    this.#placeSlider(layout, timeS);
    return h(
      "div.timeline.panel",
      { role: "group", "aria-label": "Replay" },
      iconButton(
        playing ? "Pause" : "Replay the day",
        () => this.#togglePlay(),
        playing ? "pause" : "play",
      ),
      dateInput(calendar, date, (other) =>
        replayAt(calendar.dayStartS(other) + timeS - calendar.dayStartS(date)),
      ),
      this.#slider,
      h("time", {}, calendar.clock(timeS)),
      button("Live", () => choose({ at: null }), undefined, { "aria-pressed": !replayedS() }),
    );
  }
}
