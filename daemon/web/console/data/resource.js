/* An answer that a view asks for each time it is drawn, so that only what is shown is fetched. */
import { redraw } from "../lib/redraw.js";
import { causeOf, get, Refusal } from "./api.js";

const REFRESH_GAP_MS = 900;
const RETRY_GAP_MS = 3000;

let generation = 0;

/** After a write or a new connection, nothing that was fetched can be relied on. */
export function refreshResources() {
  generation++;
  redraw();
}

/** @template T */
export class Resource {
  /** @type {T | undefined} */
  #value;
  #subject = "";
  #path = "";
  #version = "";
  #busy = false;
  #restUntilMs = 0;

  /** Why the last fetch failed; empty if it did not. */
  failure = "";

  /**
   * The newest answer about `subject`, if there is one yet. It fetches another in the background
   * when `path` or `version` has changed.
   * @param {string} path
   * @param {string | number | null} [version]
   * @param {string} [subject]
   */
  read(path, version = null, subject = path) {
    if (subject !== this.#subject) {
      this.#subject = subject;
      this.#value = undefined;
      this.#path = this.failure = "";
    }
    const wanted = `${generation} ${version}`;
    const due = wanted !== this.#version && performance.now() >= this.#restUntilMs;
    if (!this.#busy && (due || path !== this.#path)) this.#fetch(path, wanted);
    return this.#value;
  }

  /**
   * @param {string} path
   * @param {string} version
   */
  async #fetch(path, version) {
    const subject = this.#subject;
    let restMs = REFRESH_GAP_MS;
    [this.#busy, this.#path, this.#version] = [true, path, version];
    try {
      const value = await get(path);
      if (subject === this.#subject) [this.#value, this.failure] = [value, ""];
    } catch (error) {
      if (subject === this.#subject) this.failure = causeOf(error);
      if (error instanceof Refusal && error.status < 500) this.#value = undefined;
      else [this.#version, restMs] = ["", RETRY_GAP_MS];
    }
    this.#busy = false;
    this.#restUntilMs = performance.now() + restMs;
    redraw();
  }
}
