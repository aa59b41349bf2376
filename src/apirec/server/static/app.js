// Ties the form, the URL and the views together.

import { isRead, prepare, resolve } from "./answers.js";
import { label } from "./apis.js";
import { call, session, timeLimits, token, useToken } from "./client.js";
import { setUpCombobox } from "./combobox.js";
import { showDetails } from "./details.js";
import { button, byId, count, failure, fill, h, notice, refill } from "./dom.js";
import { withEdit } from "./edits.js";
import { showFilters } from "./filters.js";
import { listView } from "./list.js";
import { operationsView } from "./operations.js";
import { planView } from "./plan.js";
import { showReading } from "./reading.js";
import { stackView } from "./stack.js";
import { VIEWS, filterKey, readState, splitFilter, toUrl, unique, without } from "./state.js";

const TYPING_PAUSE_MS = 150;
const LLM_TYPING_PAUSE_MS = 1500; // each reading costs seconds, and perhaps money
const LLM_PLAN_SECONDS = 305; // the server gives up at 300, and says why
const LLM_READING = "The language model is reading the description…";
const MODEL_CHECK_MS = 5000;
const PAGE_SIZE = 10;
const MAX_RESULTS = 100;
const DRAW = { plan: planView, list: listView, operations: operationsView, stack: stackView };
const EXAMPLES = [
  "Dog-walking app with live tracking, card payments and SMS reminders",
  "Online shop with product search, shipping labels and email receipts. We already use Stripe.",
  "Weather dashboard with a map and currency conversion, using only APIs that need no key",
];

let state = readState();
let catalog;
let wanted = PAGE_SIZE;
let request = new AbortController();
let typing;
/** What the views were last drawn from: the state, its reading, and the actions. */
let page;

const isBlank = () => !state.text.trim() && !state.uses.length && !state.edits.length;
/** With nothing typed, the starter shows an example. Acting on its results adopts its text. */
const shownText = () => (isBlank() && catalog.starter ? EXAMPLES[0] : state.text);

const actions = {
  change,
  tell,
  moreButton,
  open: (api) => change({ api }),
  hide: (id) => change({ exclude: unique([...state.exclude, id]) }, `${label(id)} is hidden.`),
  remove: (id) => change(leaving(id), `${label(id)} has left your stack.`),
  chooseAll: (picks) => change(joining(picks)),

  /** Put an API in the stack, perhaps for a need, and in place of another. */
  choose(id, need, replaced) {
    const rest = { ...state, ...(replaced && leaving(replaced)) };
    const inherited = state.chosen
      .filter(([, api]) => api === replaced)
      .map(([text]) => [text, id]);
    change({ ...rest, ...joining([...inherited, [need, id]], rest) });
  },

  filter(key, value) {
    const filter = `${key}=${value}`;
    const others = state.where.filter((other) => filterKey(other) !== filterKey(filter));
    change({ where: [...others, filter] });
  },

  edit(kind, item, to) {
    const renamed = ([need, id]) => [kind === "need" && need === item?.text ? to : need, id];
    const chosen = state.chosen.map(renamed).filter(([need]) => need);
    const fields = { text: shownText(), chosen, edits: withEdit(state.edits, kind, item, to) };
    change(fields, !to && `Removed “${item.text}”.`);
  },
};

/** The changes that put APIs in the stack, each given as [its need or nothing, its id]. */
function joining(choices, from = state) {
  const added = choices.map(([, id]) => id);
  return {
    text: shownText(),
    uses: unique([...from.uses, ...added]),
    exclude: without(from.exclude, ...added),
    chosen: [...new Map([...from.chosen, ...choices.filter(([need]) => need)])],
  };
}

/** The changes that take an API from the stack, even if the description names it. */
function leaving(id) {
  const named = page?.reading.inUse.some((api) => api.id === id);
  return {
    uses: without(state.uses, id),
    chosen: state.chosen.filter(([, api]) => api !== id),
    edits: named ? withEdit(state.edits, "use", { original: id }, "") : state.edits,
  };
}

/** Apply a change as one step, which Back undoes. With a message, an Undo button does too. */
function change(fields, message) {
  const before = state;
  history.replaceState(null, "", toUrl(state));
  state = { ...state, ...fields };
  if (toUrl(state) !== location.href) history.pushState(null, "", toUrl(state));
  tell(message, () => change(before));
  render(before);
}

/** Show a message at the foot of the window, or clear it. */
function tell(message, undo) {
  const content = message && [
    h("span", {}, message),
    undo && button("undo", "", { click: undo }, "Undo"),
    button("dismiss", "", { "aria-label": "Dismiss", click: () => tell() }),
  ];
  refill(byId("toast"), byId("results"), content);
}

function render(before) {
  if (byId("text").value !== state.text) byId("text").value = state.text;
  byId("text").labels[0].textContent =
    `Describe the ${state.view === "operations" ? "task" : "app"}`;
  for (const name of ["deprecated", "resources"]) {
    byId(name).checked = state[name];
    byId(name).parentElement.hidden = !catalog[name] && !state[name];
  }
  const sameQuery = before && page && toUrl({ ...before, api: state.api }) === toUrl(state);
  if (sameQuery && before.api !== state.api) return showDetails({ ...page, state });
  if (before && before.view !== state.view) wanted = PAGE_SIZE;
  renderChips();
  renderResults();
}

function renderChips() {
  const chip = (text, click, style) => {
    const attributes = { class: style, "aria-label": `Remove ${text}`, click };
    return h("li", {}, button("remove", text, attributes, h("bdi", {}, text)));
  };
  const { inUse = [], ruledOut = [] } = page?.reading ?? {};
  const style = (item) => (page?.unknown.has(item) ? "unknown" : undefined);
  const drop = (list, item) => () => change({ [list]: without(state[list], item) });
  const allow = (id) => () => actions.edit("out", { original: id, text: `not ${label(id)}` }, "");
  const within = state.view === "operations" ? state.within : [];
  const stack = unique([...state.uses, ...inUse.map(({ id }) => id)]);
  refill(
    byId("stack"),
    byId("uses"),
    stack.map((id) => chip(label(id), () => actions.remove(id), style(id))),
  );
  refill(
    byId("limits"),
    byId("filters").firstElementChild,
    state.where.map((each) => chip(splitFilter(each).join(": "), drop("where", each), style(each))),
    within.map((id) => chip(`only in: ${label(id)}`, drop("within", id))),
    state.exclude.map((id) => chip(`hidden: ${label(id)}`, drop("exclude", id))),
    ruledOut.map(({ id }) => chip(`ruled out: ${label(id)}`, allow(id))),
  );
  byId("view-stack").lastElementChild.textContent = stack.length || "";
}

async function renderResults() {
  clearTimeout(typing);
  request.abort();
  const { signal } = (request = new AbortController());
  byId("results").setAttribute("aria-busy", "true");
  if (catalog.llm && !isRead(shownText())) byId("status").textContent = LLM_READING;
  try {
    const { unknown, ...lists } = await resolve(state, catalog);
    signal.throwIfAborted();
    state = { ...state, ...lists };
    const shown = { ...state, text: shownText() };
    const prepared = await prepare(shown, unknown, catalog, signal);
    signal.throwIfAborted();
    const notes = [];
    const current = { ...actions, ...prepared, state: shown, catalog, unknown, wanted, signal };
    page = Object.assign(current, { report: (answer) => report(answer, current, notes) });
    renderChips();
    showFilters(page);
    showDetails(page);
    const { status, content } = await chooseView()(page);
    signal.throwIfAborted();
    showReading(page);
    renderChips();
    const example =
      shown.text !== state.text && "This is an example. Describe your own app to replace it.";
    const ignored = [...state.uses, ...state.where].filter((item) => unknown.has(item));
    const warnings = ignored.map((item) =>
      notice(`${unknown.get(item)} It is ignored.`, "warning"),
    );
    showResults(status, [notice(example), warnings, notes, content]);
  } catch (error) {
    if (!signal.aborted) showResults("", failure(error, renderResults));
  }
}

/** Mark the view that is asked for, or the list if there is nothing to plan, and give it. */
function chooseView() {
  const { query, reading, stack } = page;
  const empty = !query.text && !stack.length;
  const unplanned = !catalog.plans || (!page.state.text.trim() && !reading.needs.length && !empty);
  const view = state.view === "plan" && unplanned ? "list" : state.view;
  byId("view-operations").hidden = !catalog.operations;
  byId("view-plan").disabled = unplanned;
  for (const name of VIEWS) byId(`view-${name}`).setAttribute("aria-pressed", name === view);
  return empty && view !== "stack" ? welcome : DRAW[view];
}

/** Take from an answer what every view shows: which constraints held, and notes on the stack. */
function report({ constraints, in_use: inUse }, { reading }, notes) {
  for (const item of reading.constraints) {
    const { applied, where } = constraints.find(({ text }) => text === item.text) ?? item;
    Object.assign(item, { applied, where });
  }
  for (const { id, successor } of inUse.filter((api) => api.deprecated)) {
    const click = () => actions.choose(successor.id, undefined, id);
    const move = successor && button("move", id, { click }, `Use ${label(successor.id)} instead`);
    notes.push(notice([`${label(id)} is deprecated.`, move], "warning"));
  }
  for (const { id, can_replace: replaced } of inUse) {
    const said = (other) => `${label(id)}, which you already use, can replace ${label(other.id)}.`;
    notes.push(replaced.map((other) => notice(said(other))));
  }
}

function showResults(status, content) {
  byId("status").textContent = status;
  byId("results").setAttribute("aria-busy", "false");
  refill(byId("results"), byId("results"), content);
}

function moreButton(shown) {
  const click = async () => {
    wanted += PAGE_SIZE;
    await renderResults();
    byId("results").querySelectorAll(".card")[shown]?.querySelector("button")?.focus();
  };
  return (
    shown === wanted &&
    wanted < MAX_RESULTS &&
    button("more", "", { class: "more", click }, "Show more")
  );
}

function welcome() {
  const content = h(
    "div",
    { class: "welcome" },
    h("img", { src: "static/icon.svg", alt: "", width: 44, height: 44 }),
    h("h2", {}, "Start with a sentence, or with an API that you use"),
    h(
      "p",
      {},
      "Plan picks one API for each thing the app must do. Ranked list shows all that fit.",
      catalog.operations && " Operations finds the calls that one task needs.",
    ),
  );
  return { status: "", content };
}

function renderCatalog() {
  const { starter, apis, apps, examples, method } = catalog;
  const parts = [starter && "Starter catalog", count(apis, "API"), apps && count(apps, "app")];
  byId("summary").textContent = [...parts, examples && count(examples, "example")]
    .filter(Boolean)
    .join(" · ");
  byId("about").textContent =
    (starter
      ? "The starter catalog and its examples are model-written, and say nothing of real usage. "
      : "") + `Method: ${method}.`;
  byId("openapi").hidden = Boolean(token); // a link cannot carry the token
  byId("text").placeholder = starter ? EXAMPLES[0] : "What must it do?";
  byId("examples").hidden = !starter;
  const example = (text) =>
    h("li", {}, button("example", text, { click: () => change({ text, edits: [] }) }, text));
  fill(byId("examples").lastElementChild, EXAMPLES.slice(1).map(example));
}

function show(screen) {
  for (const id of ["offline", "sign-in", "workspace"]) byId(id).hidden = id !== screen;
  byId("share").hidden = byId("footer").hidden = screen !== "workspace";
}

async function connect() {
  try {
    catalog = await call("v1/catalog");
  } catch (error) {
    byId("offline-reason").textContent = error.message;
    if (error.status !== 401) show("offline");
    return;
  }
  if (catalog.llm) timeLimits.set("v1/plan", LLM_PLAN_SECONDS);
  const arriving = byId("workspace").hidden;
  renderCatalog();
  render();
  show("workspace");
  // A phone would raise its keyboard.
  if (arriving && matchMedia("(pointer: fine)").matches) byId("text").focus();
}

function askForToken(refused) {
  byId("details").close();
  show("sign-in");
  byId("token-error").textContent = refused ? "That token was not accepted." : "";
  byId("token").select();
}

async function copyLink() {
  const share = byId("share");
  try {
    await navigator.clipboard.writeText(toUrl(state));
    share.textContent = "Copied";
    setTimeout(() => (share.textContent = "Copy link"), 1500);
  } catch {
    prompt("Copy this link:", toUrl(state)); // plain http on another machine has no clipboard
  }
}

/** The first click moves another API under the pointer, so a second or a held key is ignored. */
function ignoreRepeats(event) {
  const repeated = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (!repeated || !event.target.closest("[data-action]:is(button), a, dialog:modal")) return;
  event.preventDefault();
  event.stopPropagation();
}

byId("text").addEventListener("input", ({ target }) => {
  state = { ...state, text: target.value };
  wanted = PAGE_SIZE;
  tell(); // its Undo would take the typing back too
  clearTimeout(typing);
  const pause = catalog.llm ? LLM_TYPING_PAUSE_MS : TYPING_PAUSE_MS;
  typing = setTimeout(() => {
    renderResults();
    history.replaceState(null, "", toUrl(state));
  }, pause);
});
for (const name of ["deprecated", "resources"]) {
  byId(name).addEventListener("change", ({ target }) => change({ [name]: target.checked }));
}
for (const view of VIEWS) byId(`view-${view}`).addEventListener("click", () => change({ view }));
for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeats, { capture: true });
byId("filters").addEventListener("toggle", () => page && showFilters(page));
byId("details").addEventListener("close", ({ target }) => {
  if (state.api && !target.open) change({ api: "" });
});
byId("close").addEventListener("click", () => byId("details").close());
byId("share").addEventListener("click", copyLink);
byId("reconnect").addEventListener("click", connect);
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const given = byId("token").value.trim();
  if (!/^[!-~]+$/.test(given)) return askForToken(true); // no header could hold it
  useToken(given);
  connect();
});
session.addEventListener("locked", () => askForToken(Boolean(token)));
session.addEventListener("retrained", () => catalog && connect());
setInterval(() => document.hidden || call("healthz").catch(() => {}), MODEL_CHECK_MS);
addEventListener("popstate", () => {
  const before = state;
  state = readState();
  tell();
  if (catalog) render(before);
});
setUpCombobox({
  isTaken: (id) => (page?.stack ?? state.uses).includes(id),
  choose: actions.choose,
});
connect();
