// The field that completes API names, after the ARIA combobox pattern.

import { label, remember } from "./apis.js";
import { call } from "./client.js";
import { byId, fill, h } from "./dom.js";

const SHOWN = 7;

export function setUpCombobox({ isTaken, choose }) {
  const [input, list, status] = ["uses", "options", "uses-status"].map(byId);
  let options = [];
  let active = -1;
  let request = new AbortController();
  let searching = Promise.resolve();

  function show(apis) {
    options = apis;
    list.hidden = !apis.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    fill(list, apis.map(option));
    highlight(-1);
  }

  function option(api, index) {
    const taken = isTaken(api.id);
    const flags = [
      api.match === "near" && "similar name",
      api.deprecated && "deprecated",
      taken && "in your stack",
    ];
    const about = [api.alias && `Also called ${api.alias}`, api.description];
    return h(
      "li",
      { id: `option-${index}`, role: "option", "aria-disabled": taken, click: () => take(api) },
      h("bdi", {}, label(api.id)),
      flags.map((flag) => flag && h("span", { class: "flag" }, flag)),
      h("small", {}, about.filter(Boolean).join(" · ")),
    );
  }

  /** Make an option the one that Enter takes, or none for -1. */
  function highlight(index) {
    active = index;
    [...list.children].forEach((item, place) =>
      item.setAttribute("aria-selected", place === active),
    );
    input.removeAttribute("aria-activedescendant");
    if (active < 0) return;
    input.setAttribute("aria-activedescendant", `option-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  /** Why Enter alone must not take the first option, if it must not. */
  function doubt([first, second]) {
    if (!first) return "No API has that name.";
    if (first.match === "near")
      return "No API has that name. Choose a similar one if you meant it.";
    if (isTaken(first.id)) return `${label(first.id)} is already in your stack.`;
    const twins =
      second?.match === "exact" && second.name.toLowerCase() === first.name.toLowerCase();
    return twins ? "Several APIs have that name. Choose one." : "";
  }

  function close() {
    request.abort();
    show([]);
  }

  function take(api) {
    if (isTaken(api.id)) return;
    input.value = status.textContent = "";
    close();
    choose(api.id);
  }

  async function search() {
    request.abort();
    const { signal } = (request = new AbortController());
    const typed = input.value.trim();
    try {
      const { apis } = await call(
        `v1/apis?${new URLSearchParams({ q: typed, k: SHOWN })}`,
        null,
        signal,
      );
      remember(apis);
      show(apis);
      status.textContent = typed && doubt(apis);
      if (apis.length && !doubt(apis)) highlight(0);
    } catch (error) {
      if (signal.aborted) return;
      show([]);
      status.textContent = error.message;
    }
  }

  input.addEventListener("input", () => {
    status.textContent = "";
    if (input.value.trim()) searching = search();
    else close();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (list.hidden) searching = search();
      else if (event.key === "ArrowDown") highlight((active + 1) % options.length);
      else highlight((active > 0 ? active : options.length) - 1);
    }
    if (event.key === "Enter") {
      if (list.hidden && input.value.trim()) searching = search();
      await searching; // a quick typist is ahead of the list
      if (active >= 0) take(options[active]);
    }
  });
}
