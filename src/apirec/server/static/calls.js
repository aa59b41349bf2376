// One operation as part of a card: its name, and where its inputs come from.

import { label } from "./apis.js";
import { h, terms } from "./dom.js";

/** A name or path as code, which may wrap between its parts. */
export const code = (text) =>
  h(
    "code",
    {},
    text.split(/(?=[/.])/).map((part) => [part, h("wbr")]),
  );

/** A catalog with no specs has only phrases for operations, and nothing to call. */
export const isCallable = (operation) => Boolean(operation) && operation.id !== operation.summary;

/** Its id, with any HTTP method set apart. */
export function callName(operation) {
  const { id } = operation;
  if (!isCallable(operation)) return h("bdi", {}, id);
  const [, method, path = id] = id.match(/^([A-Z]+) (\/.*)/s) ?? [];
  return [method && [h("code", { class: "method" }, method), " "], code(path)];
}

/** Its links, and the inputs that are left to the user. `calls` are the numbered steps, if any. */
export function callNotes({ api, links, missing }, calls = []) {
  const row = (link) => {
    const step = 1 + calls.findIndex((call) => call.api === link.api && call.id === link.operation);
    const source = [code(link.operation), link.api !== api && ` in ${label(link.api)}`];
    const output = link.output ? code(link.output) : "the result";
    return [code(link.input), ["from ", output, " of ", step ? `call ${step}` : source]];
  };
  const supplied = missing.map((name, at) => [at && ", ", code(name)]);
  const rows = [...links.map(row), missing.length && ["You supply", supplied]].filter(Boolean);
  return rows.length && terms(rows, "links");
}

/** The call that meets a need, for that need's card. */
export function needCall(operation) {
  if (!isCallable(operation)) return undefined;
  return h(
    "div",
    { class: "call" },
    h("p", {}, h("small", {}, "Call "), callName(operation), h("small", {}, operation.summary)),
    callNotes(operation),
  );
}
