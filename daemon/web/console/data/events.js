/* Server-sent events, read through fetch() because EventSource cannot send a token. */
import { call } from "./api.js";

/** The daemon speaks at least every 5 s, so a longer silence is a dead link. */
export const SILENCE_LIMIT_MS = 12_000;

/** @param {string} block */
function parseEvent(block) {
  const lines = block.split("\n");
  /** @param {string} field */
  const valuesOf = (field) =>
    lines.filter((line) => line.startsWith(field)).map((line) => line.slice(field.length).trim());
  return { name: valuesOf("event:")[0], data: valuesOf("data:").join("\n") };
}

/**
 * Yields [name, data] until the stream ends. Throws if it fails, falls silent or is aborted.
 * @param {string} path
 * @param {AbortController} controller
 * @returns {AsyncGenerator<[string, any]>}
 */
export async function* readEvents(path, controller) {
  const watch = () => setTimeout(() => controller.abort(), SILENCE_LIMIT_MS);
  let watchdog = watch();
  try {
    const { body } = await call(path, { signal: controller.signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", piece; (piece = (await reader?.read())?.value) !== undefined;) {
      clearTimeout(watchdog);
      watchdog = watch();
      const blocks = (rest + piece).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const { name, data } of blocks.map(parseEvent)) if (data) yield [name, JSON.parse(data)];
    }
  } finally {
    clearTimeout(watchdog);
    controller.abort();
  }
}
