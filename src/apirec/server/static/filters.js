// The filter menus, whose counts are the numbers of results that a choice would leave.

import { call } from "./client.js";
import { byId, h, refill } from "./dom.js";

let drawn;

export async function showFilters(page) {
  const panel = byId("filters");
  if (!panel.open) return;
  const scope = { ...page.scope, exclude: [...page.scope.exclude, ...page.stack] };
  const request = call("v1/filters", { ...scope, constraints: page.constraints }, page.signal);
  const { filters } = await request.catch(() => ({})); // the results say what is wrong
  if (!filters || JSON.stringify(filters) === drawn) return;
  drawn = JSON.stringify(filters);
  const menus = Object.entries(filters).map(([key, counts]) => menu(key, counts, page.filter));
  refill(byId("choices"), panel.firstElementChild, menus);
}

function menu(key, counts, add) {
  const values = Object.keys(counts).sort((a, b) => a.localeCompare(b));
  const options = values.map((value) => h("option", { value }, `${value} (${counts[value]})`));
  const first = h("option", { value: "" }, values.length ? "Add…" : "None left");
  const select = h("select", { "data-action": "menu", "data-subject": key }, first, options);
  // On a closed menu each arrow or letter key is a change, so the keyboard commits with Enter.
  let stepping = false;
  const commit = () => {
    const { value } = select;
    select.value = "";
    if (value) add(key, value);
  };
  select.addEventListener("keydown", (event) => {
    stepping = true;
    setTimeout(() => (stepping = false));
    if (event.key !== "Enter" || !select.value) return;
    event.preventDefault();
    commit();
  });
  select.addEventListener("change", () => stepping || commit());
  select.addEventListener("blur", commit);
  return h("label", {}, h("bdi", {}, key), select);
}
