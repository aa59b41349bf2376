// What the page knows of single APIs: their details, and names that tell them apart.

import { cached, call } from "./client.js";

const names = new Map(); // by id
const idsByName = new Map();

export function remember(apis) {
  for (const { id, name } of apis.filter(Boolean)) {
    names.set(id, name);
    const key = name.toLowerCase();
    idsByName.set(key, (idsByName.get(key) ?? new Set()).add(id));
  }
}

/** The API's name, with its id if another that the page has seen has the same name. */
export function label(id) {
  const name = names.get(id) ?? id;
  return idsByName.get(name.toLowerCase())?.size > 1 ? `${name} (${id})` : name;
}

export const details = cached(async (id) => {
  const api = await call(`v1/apis/${encodeURIComponent(id)}`);
  remember([api, ...api.substitutes]);
  return api;
});
