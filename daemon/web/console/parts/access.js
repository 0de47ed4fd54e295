/* Signing in with a token, and the writes that need one. */
/** @import {Question} from "./dialog.js" */
import { call, causeOf, forgetToken, Refusal, storeToken } from "../data/api.js";
import { refreshResources } from "../data/resource.js";
import { connect, twin } from "../data/twin.js";
import { h } from "../lib/dom.js";
import { field } from "./blocks.js";
import { ask, notify } from "./dialog.js";

/** @param {FormData} answers */
async function tryToken(answers) {
  const token = String(answers.get("token")).trim();
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, "That is not a token.");
  twin.session = await (await call("v1/session", { token })).json();
  storeToken(token, answers.has("lasting"));
  connect();
}

export function signIn(reason = "A token says who you are, and what you may do.") {
  return ask({
    title: "Sign in",
    verb: "Sign in",
    act: tryToken,
    fields: [
      h(
        "p.note",
        {},
        `${reason} Whoever runs Throng makes one with `,
        h("code", {}, "throng token add"),
        ".",
      ),
      field(
        "Token",
        h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
      ),
      h(
        "label.check",
        {},
        h("input", { name: "lasting", type: "checkbox" }),
        "Stay signed in on this device",
      ),
    ],
  });
}

export function signOut() {
  forgetToken();
  twin.session = null;
  connect();
}

async function becomeOperator() {
  if (twin.session?.role !== "operator") await signIn("This needs an operator's token.");
  const isOperator = twin.session?.role === "operator";
  if (!isOperator) notify("Nothing was changed: that needs an operator's token.");
  return isOperator;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
export async function write(method, path, body) {
  try {
    const response = await call(path, { method, body });
    refreshResources();
    return response.status === 204 ? null : response.json();
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) signOut();
    throw error;
  }
}

/**
 * Does what needs an operator, after asking for a token if need be. A failure becomes a notice.
 * @param {() => Promise<unknown>} act
 */
export async function operate(act) {
  if (await becomeOperator()) await act().catch((error) => notify(causeOf(error)));
}

/** @param {Question} question */
export const askOperator = (question) => operate(() => ask(question));
