// How the description was read, as phrases that can be reworded, removed and added.

import { button, byId, h, isRefilling, refill } from "./dom.js";

const MAX_LENGTH = 500;
const drawn = new Map();

export function showReading(page) {
  const { needs, constraints } = page.reading;
  byId("reading").hidden = !page.catalog.plans || page.state.view === "operations";
  phrases("need", needs, page, ({ implied }) => implied && "implied");
  phrases("constraint", constraints, page, ({ need, applied }) =>
    [need && `for ${need}`, applied === false && "not checked"].filter(Boolean).join(", "),
  );
}

function phrases(kind, items, { edit }, noteOn) {
  const list = byId(`${kind}s`);
  // An answer that changes nothing here must not wipe what is being typed.
  const content = JSON.stringify(items.map((item) => [item.original, item.text, noteOn(item)]));
  if (drawn.get(kind) === content) return;
  drawn.set(kind, content);
  const phrase = (item) => {
    const reword = {
      "aria-label": `Reword ${item.text}`,
      "data-subject": item.original || item.text,
    };
    const remove = { "aria-label": `Remove ${item.text}`, click: () => edit(kind, item, "") };
    return h(
      "li",
      { class: "phrase" },
      field(item.text, reword, (text) => edit(kind, item, text)),
      noteOn(item) && h("small", {}, noteOn(item)),
      button("remove", item.text, remove),
    );
  };
  // The same field throughout, so that it keeps its focus and a half-typed phrase.
  const adder =
    list.lastElementChild ??
    h(
      "li",
      { class: "phrase new" },
      field("", { "aria-label": `Add a ${kind}`, placeholder: `+ Add a ${kind}` }, (text) =>
        edit(kind, undefined, text),
      ),
    );
  refill(list, adder.firstElementChild, items.map(phrase), adder);
}

/** A field that commits on Enter or on leaving it, and goes back on Escape. */
function field(value, attributes, commit) {
  const input = h("textarea", {
    rows: 1,
    maxlength: MAX_LENGTH,
    dir: "auto",
    enterkeyhint: "done",
    "data-action": value ? "reword" : "new",
    ...attributes,
  });
  let committed = (input.value = value);
  const finish = () => {
    const text = input.value.replace(/\s+/g, " ").trim();
    if (text === committed) return;
    committed = input.value = value && text;
    commit(text);
  };
  input.addEventListener("blur", () => isRefilling() || finish());
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") input.value = committed;
    if (event.key !== "Enter") return;
    event.preventDefault();
    finish();
  });
  return input;
}
