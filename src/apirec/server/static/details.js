// One API in full, with the apps that use it, in a dialog over the results.

import { details, label } from "./apis.js";
import { addButton, title } from "./cards.js";
import { button, byId, count, failure, h, refill, terms } from "./dom.js";
import { hasStart, howToStart } from "./start.js";

const SHOWN_AT_FIRST = 12;

export async function showDetails(page) {
  const [dialog, id] = [byId("details"), page.state.api];
  dialog.dataset.api = id;
  if (!id) return dialog.close();
  const content = await details(id).then(
    (api) => describe(api, page),
    (error) => [h("h2", {}, id), failure(error, () => showDetails(page))],
  );
  if (dialog.dataset.api !== id) return;
  dialog.setAttribute("aria-label", label(id));
  refill(byId("details-content"), byId("close"), content);
  if (!dialog.open) dialog.showModal();
}

function describe(api, page) {
  const section = (heading, ...content) => h("section", {}, h("h3", {}, heading), content);
  const other = ({ id }) =>
    button("details", id, { class: "plain", click: () => page.open(id) }, label(id));
  const apps = Object.groupBy(api.used_by, ({ example }) => (example ? "examples" : "real"));
  const names = (list) => list.map(({ name }) => name);
  const search = {
    class: "plain",
    click: () => page.change({ view: "operations", within: [api.id], api: "" }),
  };
  const facts = [
    ["Id", h("code", {}, api.id)],
    api.aliases.length && ["Also called", api.aliases.join(", ")],
    api.tags.length && ["Tags", api.tags.join(", ")],
    ...Object.entries(api.attributes),
    api.substitutes.length && ["Replace with", api.substitutes.map(other)],
  ];
  return [
    h("header", {}, title(api, "h2"), addButton(api.id, page)),
    h("p", { class: "whole", dir: "auto" }, api.description),
    terms(facts),
    hasStart(api.start) && section("How to start", howToStart(api.start)),
    !api.used_by.length && h("p", { class: "hint" }, "No app in the catalog uses it."),
    apps.real &&
      section(
        `Used by ${count(api.usage, "app")}`,
        folded(names(apps.real), "tiles"),
        api.usage > apps.real.length &&
          h("p", { class: "hint" }, `These are the first ${apps.real.length}.`),
      ),
    apps.examples &&
      section("In examples, which are not real usage", folded(names(apps.examples), "tiles")),
    api.operations.length &&
      section(
        count(api.operations.length, "operation"),
        folded(api.operations, "bullets"),
        h("p", {}, button("search", api.id, search, "Find its calls for a task")),
      ),
  ];
}

/** A list's first few items, and a button for the rest. */
function folded(texts, style) {
  const item = (text) => h("li", { dir: "auto" }, text);
  const list = h("ul", { class: style, tabindex: "-1" }, texts.slice(0, SHOWN_AT_FIRST).map(item));
  const click = ({ target }) => {
    refill(list, list, texts.map(item));
    list.focus({ preventScroll: true });
    target.remove();
  };
  const rest = texts.length - SHOWN_AT_FIRST;
  return [
    list,
    rest > 0 &&
      button("unfold", "", { class: "plain", click }, `${rest.toLocaleString("en")} more`),
  ];
}
