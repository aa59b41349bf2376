// An API as a card. `page` holds the state, and what a card may do to it.

import { ask } from "./answers.js";
import { label } from "./apis.js";
import { button, failure, h, link, refill } from "./dom.js";
import { pathsPicture } from "./paths.js";
import { hasStart, howToStart } from "./start.js";

const TAGS_SHOWN = 4;
const ATTRIBUTES_SHOWN = 4;
const ALTERNATIVES_SHOWN = 4;
const OPERATIONS_SHOWN = 8;

const opened = new Map(); // which panels the user has opened or closed

/**
 * `api` is a result, or an API's details. The options:
 * - need: the text of the need that it is for
 * - start: how to start with it
 * - alternatives: results that could replace it; without any, the server is asked
 * - open: the panel that is open at first
 * - extra: more content, under the reasons
 */
export function card(api, page, { need, start, alternatives, open, extra } = {}) {
  const { id, reasons = [], paths = [], operations = [] } = api;
  const owned = page.stack.includes(id);
  const others = () => alternativesList(api, page, need, alternatives);
  const names = alternatives?.map((other) => label(other.id)).join(", ");
  const panels = [
    hasStart(start) && ["start", "How to start", () => howToStart(start)],
    operations.length && ["operations", "Operations", () => operationsList(api, page)],
    paths.length && ["paths", "Paths", () => pathsPicture(api, page)],
    ["others", ["Alternatives", names && h("bdi", {}, names)], others],
  ]
    .filter(Boolean)
    .map(([name, text, draw]) =>
      disclosure(name, `${need ?? ""} ${id}`, text, draw, open === name),
    );
  const about = { "aria-label": `Details of ${label(id)}`, click: () => page.open(id) };
  const [verb, act] = owned ? ["Remove", page.remove] : ["Hide", page.hide];
  const dismiss = `${verb} ${label(id)}${owned ? " from your stack" : ""}`;
  return h(
    "article",
    { class: owned ? "card owned" : "card", "aria-label": label(id) },
    h(
      "header",
      {},
      title(api, need === undefined ? "h2" : "h3"),
      !owned && score(api),
      addButton(id, page, need),
    ),
    description(api),
    reasons.length &&
      h(
        "ul",
        { class: "reasons" },
        reasons.map((reason) => h("li", {}, reason)),
      ),
    extra,
    facets(api, page),
    h(
      "div",
      { class: "actions" },
      panels.map(({ toggle }) => toggle),
      h(
        "span",
        {},
        button("details", id, about, "Details"),
        button("hide", id, { "aria-label": dismiss, click: () => act(id) }, verb),
      ),
    ),
    panels.map(({ panel }) => panel),
  );
}

/** A button and the panel that it opens. The panel is drawn when it is first opened. */
export function disclosure(name, subject, text, draw, initially) {
  const key = `${name} ${subject}`;
  const toggle = button(name, subject, {}, text);
  const panel = h("div", { class: `inset ${name}`, tabindex: "-1" });
  const load = () => {
    const content = draw();
    const show = (...children) => refill(panel, panel, children);
    if (content instanceof Promise) content.then(show, (error) => show(failure(error, load)));
    else show(content);
  };
  const set = (open) => {
    panel.hidden = !open;
    toggle.setAttribute("aria-expanded", open);
    if (open && !panel.hasChildNodes()) load();
  };
  toggle.addEventListener("click", () => {
    opened.set(key, panel.hidden);
    set(panel.hidden);
  });
  set(opened.get(key) ?? initially);
  return { toggle, panel };
}

/** Three lines of the description, and a button for the rest if there is more. */
function description({ id, description: text }) {
  if (!text) return undefined;
  const key = `description ${id}`;
  const paragraph = h("p", { class: "description", dir: "auto" }, text);
  const toggle = button("description", id, { class: "plain", hidden: "" });
  const update = () => {
    const whole = opened.get(key) ?? false;
    paragraph.classList.toggle("whole", whole);
    toggle.textContent = whole ? "Less" : "More";
    toggle.hidden = !whole && paragraph.scrollHeight <= paragraph.clientHeight;
  };
  toggle.addEventListener("click", () => {
    opened.set(key, !opened.get(key));
    update();
  });
  update();
  new ResizeObserver(() => requestAnimationFrame(update)).observe(paragraph);
  return [paragraph, toggle];
}

function operationsList({ id, operations }, page) {
  const rows = operations.slice(0, OPERATIONS_SHOWN).map((text) => h("li", { dir: "auto" }, text));
  const all = `All ${operations.length.toLocaleString("en")}`;
  return [
    h("ul", { class: "bullets" }, rows),
    operations.length > rows.length &&
      button("all", id, { class: "plain", click: () => page.open(id) }, all),
  ];
}

function alternativesList(api, page, need, given) {
  const replaces = need !== undefined || page.stack.includes(api.id);
  const row = (other) => {
    const about = h("small", { dir: "auto" }, other.description || other.reasons[0]);
    const swap = {
      class: "add",
      "aria-label": `Use instead: ${label(other.id)}`,
      click: () => page.choose(other.id, need, api.id),
    };
    const action = replaces
      ? button("swap", other.id, swap, "Use instead")
      : addButton(other.id, page, need, "add-other");
    return h("li", {}, h("div", {}, title(other, "strong"), about), action);
  };
  const list = (results) => {
    const where = Object.keys(page.scope.where).length ? "that you allow" : "in the catalog";
    return results.length
      ? h("ul", {}, results.map(row))
      : `Nothing ${where} clearly does the same.`;
  };
  if (given?.length) return list(given);
  const exclude = [...page.scope.exclude, ...page.stack];
  const query = { ...page.scope, exclude, api: api.id, k: ALTERNATIVES_SHOWN };
  // The results of an unconfident answer are only guesses.
  return ask("alternatives", query).then(({ confident, results }) =>
    list(confident ? results : []),
  );
}

export function title({ id, url, deprecated }, tag) {
  const flag = deprecated && h("span", { class: "flag" }, "deprecated");
  return h(tag, {}, link(url, h("bdi", {}, label(id))), flag);
}

function score(result) {
  if (result.score === undefined) return undefined;
  const name = h("span", { class: "unseen" }, "Score ");
  return h("span", { class: "score", title: "Score" }, name, result.score.toFixed(2));
}

export function addButton(id, page, need, action = "add") {
  if (page.stack.includes(id)) return h("span", { class: "in-stack" }, "In your stack");
  const click = () => page.choose(id, need);
  const attributes = { class: "add", "aria-label": `Add ${label(id)} to your stack`, click };
  return button(action, id, attributes, "Add");
}

function facets({ id, tags, attributes }, page) {
  const pairs = [
    ...tags.slice(0, TAGS_SHOWN).map((tag) => ["tag", tag]),
    ...Object.entries(attributes)
      .filter(([, value]) => value !== "no" && !value.includes(", ")) // left to the details
      .slice(0, ATTRIBUTES_SHOWN),
  ];
  // Shortcuts for the mouse. The keyboard has the Filters panel, and is spared these tab stops.
  const facet = ([key, value]) =>
    button(
      "filter",
      `${id} ${key} ${value}`,
      { tabindex: "-1", title: "Show only these", click: () => page.filter(key, value) },
      key === "tag" ? value : `${key}: ${value}`,
    );
  return pairs.length && h("div", { class: "facets" }, pairs.map(facet));
}
