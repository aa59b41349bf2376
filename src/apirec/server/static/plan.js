// The plan: one API for each need.

import { withChoices } from "./answers.js";
import { label } from "./apis.js";
import { blockedNeeds } from "./blockers.js";
import { needCall } from "./calls.js";
import { card } from "./cards.js";
import { session } from "./client.js";
import { button, count, h, notice } from "./dom.js";
import { exportButtons } from "./export.js";

const NEED_COUNTS = { picked: "to add", met: "in your stack", unmet: "with no match" };

// What was last offered for each need, so that choosing keeps the reasons and the way back.
const offered = new Map();
session.addEventListener("retrained", () => offered.clear());

export async function planView(page) {
  const plan = await page.plan();
  page.report(plan);
  const needs = await withChoices(plan, page);
  const blocked = await blockedNeeds(needs, page);
  const steps = needs.map((need) => {
    const implied = page.reading.needs.some(({ text, implied }) => implied && text === need.text);
    return h(
      "li",
      { class: `need ${need.status}` },
      h("h2", { dir: "auto" }, need.text, implied && h("small", {}, "usual in such an app")),
      need.status === "unmet"
        ? h("p", {}, blocked.get(need.text) ?? need.message)
        : needCard(need, needs, page),
    );
  });
  const tile = ({ text, status, pick, api }, place) => {
    const click = () => steps[place].scrollIntoView();
    const answer = h("bdi", {}, (pick ?? api) ? label((pick ?? api).id) : "No match");
    const content = [h("small", {}, text), h("strong", {}, answer)];
    return h("li", {}, button("jump", place, { class: status, title: text, click }, content));
  };
  const parts = Object.entries(NEED_COUNTS).map(([status, words]) => {
    const number = needs.filter((need) => need.status === status).length;
    return number && `${number} ${words}`;
  });
  const explained = blocked.values().some(Boolean) || needs.some((need) => need.api);
  return {
    status: [count(needs.length, "need"), ...parts].filter(Boolean).join(" · "),
    content: [
      !explained && notice(plan.message, "warning"),
      !needs.length && !plan.message && notice("There are no needs. Add one, or describe the app."),
      needs.length > 1 && h("ul", { class: "overview", "aria-label": "Overview" }, needs.map(tile)),
      h("ol", { class: "plan" }, steps),
      toolbar(needs, page),
    ],
  };
}

function needCard(need, needs, page) {
  const { text, pick, api, start, unchecked, operation } = need;
  if (pick) {
    offered.set(text, {
      under: JSON.stringify([page.scope, page.constraints]),
      results: [pick, ...need.alternatives],
    });
    const doubt =
      unchecked.length && `Not checked, as the catalog does not say: ${unchecked.join(", ")}.`;
    const extra = [doubt && h("p", { class: "doubt" }, doubt), needCall(operation)];
    return card(pick, page, { need: text, start, alternatives: need.alternatives, extra });
  }
  const { under, results = [] } = offered.get(text) ?? {};
  const current = under === JSON.stringify([page.scope, page.constraints]) ? results : [];
  const { reasons } = results.find(({ id }) => id === api.id) ?? {};
  const alternatives = current.filter(({ id }) => !page.stack.includes(id));
  // An API that is replaced here stays in the stack if it meets another need.
  const shared = needs.some((other) => other !== need && other.api?.id === api.id);
  const choose = (id, forNeed, replaced) => page.choose(id, forNeed, shared ? undefined : replaced);
  return card(
    { ...api, reasons },
    { ...page, choose },
    { need: text, start: api.start, alternatives, extra: needCall(operation) },
  );
}

/** Adding every pick at once, and taking the stack away. */
export function toolbar(needs, page) {
  const picks = needs.filter((need) => need.pick).map(({ text, pick }) => [text, pick.id]);
  if (!picks.length && !page.stack.length) return undefined;
  const all = { class: "add", click: () => page.chooseAll(picks) };
  return h(
    "div",
    { class: "toolbar" },
    picks.length > 1 && button("add-all", "", all, "Add all picks"),
    exportButtons(needs, page),
  );
}
