// The calls that a task needs: in order, with where each input comes from.

import { ask } from "./answers.js";
import { label } from "./apis.js";
import { callName, callNotes, code } from "./calls.js";
import { call } from "./client.js";
import { addButton, disclosure } from "./cards.js";
import { button, count, h, notice, terms } from "./dom.js";
import { asJson, downloadButton } from "./export.js";

const TOOL_FORMATS = { openai: "OpenAI", anthropic: "Anthropic", mcp: "MCP" };
const FIELD_DEPTH = 3;
const FIELDS_SHOWN = 60;

export async function operationsView(page) {
  const { state, scope, stack } = page;
  if (!state.text.trim())
    return { status: "", content: notice("Describe a task to see its calls.") };
  const query = { ...scope, text: state.text, api: state.within, k: page.wanted };
  const { results, steps, unmet, message } = await ask("operations", query, page.signal);
  const calls = steps.map((place) => results[place]);
  const others = results.filter((_, place) => !steps.includes(place));
  const item = (style) => (each) => h("li", { class: style }, operationCard(each, calls, page));
  const tools = ([format, name]) =>
    downloadButton(`${name} tools`, `tools-${format}.json`, page, async () =>
      asJson((await call("v1/operations", { ...query, format })).tools),
    );
  const narrow = { click: () => page.change({ within: stack }) };
  return {
    status: [
      calls.length && count(calls.length, "call"),
      others.length && count(others.length, calls.length ? "other candidate" : "candidate"),
    ]
      .filter(Boolean)
      .join(" · "),
    content: [
      notice(message, "warning"),
      unmet.map((clause) => notice(`No operation fits “${clause}”.`, "warning")),
      calls.length && [
        h("h2", { class: "caption" }, calls.length > 1 ? "Calls, in order" : "Call"),
        h("ol", { class: "plan calls" }, calls.map(item("need"))),
      ],
      h(
        "div",
        { class: "toolbar" },
        stack.length && !state.within.length && button("narrow", "", narrow, "Only your stack"),
        results.length && Object.entries(TOOL_FORMATS).map(tools),
      ),
      others.length && [
        h("h2", { class: "caption" }, calls.length ? "Other candidates" : "Candidates"),
        h("ol", { class: "cards" }, others.map(item())),
      ],
      page.moreButton(results.length),
    ],
  };
}

function operationCard(operation, calls, page) {
  const { id, api, summary, description, reasons, deprecated } = operation;
  const subject = `${api} ${id}`;
  const panels = [
    ["inputs", "Inputs", fields(operation.input_schema)],
    ["outputs", "Outputs", fields(operation.output_schema)],
  ]
    .filter(([, , rows]) => rows.length)
    .map(([name, text, rows]) => disclosure(name, subject, text, () => fieldList(rows)));
  if (description && description !== summary) {
    const whole = () => h("p", { class: "whole", dir: "auto" }, description);
    panels.push(disclosure("about", subject, "Description", whole));
  }
  const only = { click: () => page.change({ within: [api] }) };
  const open = { class: "plain", title: "Details", click: () => page.open(api) };
  return h(
    "article",
    { class: "card operation", "aria-label": `${id} in ${label(api)}` },
    h(
      "header",
      {},
      h("h3", {}, callName(operation), deprecated && h("span", { class: "flag" }, "deprecated")),
      button("details", subject, open, h("bdi", {}, label(api))),
      calls.includes(operation) && addButton(api, page),
    ),
    summary !== id && h("p", { dir: "auto" }, summary),
    h(
      "ul",
      { class: "reasons" },
      reasons.map((reason) => h("li", {}, withCode(reason))),
    ),
    callNotes(operation, calls),
    h(
      "div",
      { class: "actions" },
      panels.map(({ toggle }) => toggle),
      page.state.within.length !== 1 &&
        h("span", {}, button("only", subject, only, "Only this API")),
    ),
    panels.map(({ panel }) => panel),
  );
}

/** A text in which names stand between backticks. */
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? code(part) : part));

/** A JSON Schema's fields, with nested ones named as links name them: `results[].id`. */
function fields(schema, path = "", depth = FIELD_DEPTH) {
  if (schema?.items) return fields(schema.items, `${path}[]`, depth);
  return Object.entries(schema?.properties ?? {}).flatMap(([key, field]) => {
    const name = path ? `${path}.${key}` : key;
    const required = Array.isArray(schema.required) && schema.required.includes(key);
    const inner = depth > 1 ? fields(field, name, depth - 1) : [];
    return inner.length ? inner : [{ ...field, name, required }];
  });
}

function fieldList(all) {
  const row = ({ name, type, required, description }) => [
    code(name),
    [
      [type, required && "required"].flat().filter(Boolean).join(", "),
      typeof description === "string" && h("small", { dir: "auto" }, withCode(description)),
    ],
  ];
  const ordered = all.toSorted((a, b) => b.required - a.required);
  const rest = all.length - FIELDS_SHOWN;
  return [
    terms(ordered.slice(0, FIELDS_SHOWN).map(row), "fields"),
    rest > 0 && h("p", { class: "hint" }, `${count(rest, "more field")} not shown.`),
  ];
}
