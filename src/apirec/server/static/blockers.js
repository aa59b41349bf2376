// When nothing fits, finding the API that would, and the filters that leave it out.

import { ask } from "./answers.js";
import { details, label } from "./apis.js";
import { button, h } from "./dom.js";
import { filterKey, ids, splitFilter, without } from "./state.js";

const unfiltered = ({ stack, reading }) => ({
  uses: stack,
  exclude: ids(reading.ruledOut),
  include_deprecated: true,
  include_resources: true,
});

/** For each unmet need that only a filter keeps unmet, by its text: what to say of it. */
export async function blockedNeeds(needs, page) {
  const texts = needs
    .filter(({ status }) => status === "unmet")
    .map(({ text }) => text.slice(0, 500));
  if (!texts.length) return new Map();
  const query = { ...unfiltered(page), needs: texts.slice(0, 100), k: 0 };
  const fits = (await ask("plan", query, page.signal)).needs.filter((need) => need.pick);
  const entry = async ({ text, pick }) => [text, await explain(pick.id, page, text)];
  return new Map(await Promise.all(fits.map(entry)));
}

/** What to say in place of an unconfident answer's message, if a filter is the cause. */
export async function blockedList(answer, page) {
  if (answer.confident) return undefined;
  const query = { ...unfiltered(page), text: page.query.text, k: 1 };
  const { confident, results } = await ask("recommend", query, page.signal);
  return confident && explain(results[0].id, page);
}

async function explain(id, page, need) {
  const causes = findCauses(await details(id), page, need);
  if (!causes.length) return undefined;
  const why = new Intl.ListFormat("en").format(causes.map(({ why }) => why));
  const mend = ({ mend, click }) => button("unblock", mend, { click }, mend);
  return [h("bdi", {}, label(id)), ` fits, but ${why}.`, causes.map(mend)];
}

function findCauses(api, page, need) {
  const { state } = page;
  const valuesOf = (key) => {
    const pairs = [...api.tags.map((tag) => ["tag", tag]), ...Object.entries(api.attributes)];
    const own = pairs.filter(([other]) => filterKey(other) === filterKey(key));
    return own.flatMap(([, value]) => [value, ...value.split(", ")]).map(filterKey);
  };
  const has = (key, values) => values.some((value) => valuesOf(key).includes(filterKey(value)));
  const cause = (why, mend, fields) => ({ why, mend, click: () => page.change(fields) });

  const filters = Object.entries(page.scope.where)
    .filter(([key, values]) => !has(key, values))
    .map(([key, values]) => {
      const where = state.where.filter(
        (each) => filterKey(splitFilter(each)[0]) !== filterKey(key),
      );
      const name = `“${key}: ${values.join(" or ")}”`;
      return cause(`the filter ${name} leaves it out`, `Remove ${name}`, { where });
    });
  const constraints = page.reading.constraints
    .filter((each) => !each.need || each.need === need)
    .filter(({ where = {} }) =>
      Object.entries(where).some(([key, values]) => valuesOf(key).length && !has(key, values)),
    )
    .map((item) => ({
      why: `it fails the constraint “${item.text}”`,
      mend: `Remove “${item.text}”`,
      click: () => page.edit("constraint", item, ""),
    }));
  return [
    ...filters,
    ...constraints,
    state.exclude.includes(api.id) &&
      cause("you hid it", "Show it", { exclude: without(state.exclude, api.id) }),
    api.deprecated &&
      !state.deprecated &&
      cause("it is deprecated", "Include deprecated APIs", { deprecated: true }),
    api.resource &&
      !state.resources &&
      cause("it is a resource", "Include resources", { resources: true }),
  ].filter(Boolean);
}
