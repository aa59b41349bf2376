// The page's state lives in the URL's fragment, which a browser never sends to a server.

export const VIEWS = ["plan", "list", "operations", "stack"];

export function readState() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const list = (name) => [...new Set(fields.getAll(name))].filter(Boolean);
  const rows = (name, width) => list(name).flatMap((text) => parseRow(text, width));
  return {
    text: fields.get("text") ?? "",
    uses: list("uses"),
    exclude: list("exclude"),
    within: list("within"), // the APIs whose operations are searched; with none, all are
    where: list("where"), // each is KEY=VALUE
    chosen: rows("chosen", 2), // each is [need, the id of the API that was chosen for it]
    edits: rows("edits", 3), // changes to how the text was read: see edits.js
    deprecated: fields.has("deprecated"),
    resources: fields.has("resources"),
    view: VIEWS.find((view) => view === fields.get("view")) ?? "plan",
    api: fields.get("api") ?? "", // whose details are open
  };
}

function parseRow(text, width) {
  try {
    const row = JSON.parse(text);
    return row.length === width && row.every((cell) => typeof cell === "string") ? [row] : [];
  } catch {
    return []; // a link that was cut short
  }
}

export function toUrl(state) {
  const fields = new URLSearchParams();
  if (state.text) fields.set("text", state.text);
  for (const name of ["uses", "exclude", "within", "where"]) {
    for (const value of state[name]) fields.append(name, value);
  }
  for (const name of ["chosen", "edits"]) {
    for (const row of state[name]) fields.append(name, JSON.stringify(row));
  }
  for (const name of ["deprecated", "resources"]) if (state[name]) fields.set(name, "1");
  if (state.view !== "plan") fields.set("view", state.view);
  if (state.api) fields.set("api", state.api);
  const url = new URL(location.href);
  url.hash = fields.toString();
  return url.href;
}

export const unique = (list) => [...new Set(list)];
export const without = (list, ...items) => list.filter((item) => !items.includes(item));
export const ids = (apis) => apis.map(({ id }) => id);

export function splitFilter(filter) {
  const [key, ...value] = filter.split("=");
  return [key, value.join("=")];
}

/** Equal for the keys or values that the server filters alike. */
export const filterKey = (text) => text.toLowerCase().replace(/[-_\s]/g, "");

/** KEY=VALUE filters as a request's `where`. */
export function toWhere(filters) {
  const groups = Map.groupBy(filters.map(splitFilter), ([key]) => filterKey(key));
  const entry = (pairs) => [pairs[0][0], pairs.map(([, value]) => value)];
  return Object.fromEntries(groups.values().map(entry));
}
