// The stack: every API that the app uses or that was chosen for it, and what is still open.

import { withChoices } from "./answers.js";
import { details, label } from "./apis.js";
import { needCall } from "./calls.js";
import { addButton, card } from "./cards.js";
import { count, h, notice } from "./dom.js";
import { toolbar } from "./plan.js";

export async function stackView(page) {
  const plan = await page.plan();
  page.report(plan);
  const needs = await withChoices(plan, page);
  const item = (api) => {
    const met = needs.filter((need) => need.api?.id === api.id);
    const reasons = met.map(({ text }) => `for ${text}`);
    const extra = met.map(({ operation }) => needCall(operation));
    return h("li", {}, card({ ...api, reasons }, page, { start: api.start, open: "start", extra }));
  };
  const apis = await Promise.all(page.stack.map(details));
  const open = needs.filter((need) => !need.api);
  const row = ({ text, pick }) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        h("small", {}, text),
        h("strong", {}, h("bdi", {}, pick ? label(pick.id) : "No match")),
      ),
      pick && addButton(pick.id, page, text),
    );
  return {
    status: [count(apis.length, "API"), open.length && `${count(open.length, "need")} open`]
      .filter(Boolean)
      .join(" · "),
    content: [
      !apis.length && notice("Your stack is empty. Add a pick, or an API that the app uses."),
      h("ul", { class: "cards" }, apis.map(item)),
      open.length &&
        h(
          "section",
          { class: "panel others open" },
          h("h2", {}, "Still open"),
          h("ul", {}, open.map(row)),
        ),
      toolbar(needs, page),
    ],
  };
}
