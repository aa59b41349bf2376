// From the page's state to the server's answers.

import { details, remember } from "./apis.js";
import { cached, call, session } from "./client.js";
import { applyEdits } from "./edits.js";
import { ids, splitFilter, toWhere, unique, without } from "./state.js";

const EMPTY = {
  results: [],
  confident: true,
  needs: [],
  constraints: [],
  in_use: [],
  ruled_out: [],
};

let lastRead = {};
session.addEventListener("retrained", () => (lastRead = {}));
const checkKey = cached((key) => call("v1/filters", { where: { [key]: [] } }));

/** Whether the server has read this description already, or there is nothing to read. */
export const isRead = (text) => ["", lastRead.text].includes(text.trim());

export async function ask(task, query, signal) {
  const answer = await call(`v1/${task}`, query, signal);
  const offered = (answer.needs ?? []).flatMap((need) => [need.met_by, ...need.alternatives]);
  const successors = answer.in_use.map((api) => api.successor);
  const apis = answer.results.map((each) =>
    each.api ? { id: each.api, name: each.api_name } : each,
  );
  remember([...apis, ...answer.in_use, ...answer.ruled_out, ...offered, ...successors]);
  return answer;
}

/**
 * The state's APIs by id, and the messages for whatever it names that the catalog lacks. A link
 * may be older than the model.
 */
export async function resolve(state, catalog) {
  const unknown = new Map();
  const check = (item, request) =>
    request.catch((error) => {
      if (![404, 422].includes(error.status)) throw error;
      unknown.set(item, error.message);
    });
  const idOf = async (name) => (await check(name, details(name)))?.id ?? name;
  const unlisted = state.where.filter(
    (each) => !Object.hasOwn(catalog.filters, splitFilter(each)[0]),
  );
  const [uses, exclude, within] = await Promise.all([
    ...[state.uses, state.exclude, state.within].map((names) => Promise.all(names.map(idOf))),
    ...unlisted.map((filter) => check(filter, checkKey(splitFilter(filter)[0]))),
  ]);
  const known = (list) => without(unique(list), ...unknown.keys());
  return { uses: unique(uses), exclude: known(exclude), within: known(within), unknown };
}

/**
 * Read the description, and make the query that the views share.
 *
 * `plan()` gives its plan, and `scope` holds the fields that every task takes.
 */
export async function prepare(state, unknown, catalog, signal) {
  const text = state.text.trim();
  const uses = without(state.uses, ...unknown.keys());
  const filters = {
    exclude: state.exclude,
    where: toWhere(without(state.where, ...unknown.keys())),
    include_deprecated: state.deprecated,
    include_resources: state.resources,
  };
  const planOfText = async () => {
    const plan = await ask("plan", { text, uses, ...filters }, signal);
    lastRead = {
      text,
      plan: { ...plan, in_use: plan.in_use.filter(({ id }) => !uses.includes(id)) },
    };
    return plan;
  };
  const readable = text && catalog.plans;
  const showsPlanOfText = ["plan", "stack"].includes(state.view) && !state.edits.length;
  const fresh = readable && (showsPlanOfText || lastRead.text !== text) && (await planOfText());
  const asRead = readable ? lastRead.plan : EMPTY;
  const reading = applyEdits(asRead, state.edits);
  const needs = unique(reading.needs.map((need) => need.text));
  const constraints = reading.constraints.map(({ need, text }) =>
    need ? `${need}: ${text}` : text,
  );
  const stack = unique([...uses, ...ids(reading.inUse)]);
  const scope = {
    ...filters,
    exclude: without([...state.exclude, ...ids(reading.ruledOut)], ...stack),
  };
  const edited = JSON.stringify(reading) !== JSON.stringify(applyEdits(asRead, []));
  const general = reading.constraints.filter(({ need }) => !need).map(({ text }) => text);
  const corrected = { uses: stack, ...scope };
  return {
    reading,
    stack,
    scope,
    constraints: general,
    query: edited
      ? { ...corrected, text: needs.join(", "), constraints: general }
      : { text, uses, ...filters },
    async plan() {
      if (!edited) return fresh || (readable ? planOfText() : EMPTY);
      return needs.length ? ask("plan", { ...corrected, needs, constraints }, signal) : EMPTY;
    },
  };
}

/**
 * A plan's needs, each with the `api` in the stack that meets it, if there is one. The user's own
 * choice for a need stands, whatever the planner makes of it.
 */
export function withChoices(plan, { state, stack, signal }) {
  const choices = new Map(state.chosen.filter(([, id]) => stack.includes(id)));
  return Promise.all(
    plan.needs.map(async (need) => {
      const id = choices.get(need.text) ?? need.met_by?.id;
      if (!id) return need;
      const api = await details(id);
      const planned = id === (need.pick ?? need.met_by)?.id;
      const query = { text: need.text, api: [id], k: 1 };
      const operation = planned
        ? need.operation
        : (await ask("operations", query, signal)).results[0];
      return { ...need, status: "met", pick: null, api, operation };
    }),
  );
}
