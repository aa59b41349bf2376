// The ranked list.

import { ask } from "./answers.js";
import { blockedList } from "./blockers.js";
import { card } from "./cards.js";
import { count, h, notice } from "./dom.js";

export async function listView(page) {
  const answer = await ask("recommend", { ...page.query, k: page.wanted }, page.signal);
  page.report(answer);
  const { results, confident, message } = answer;
  const pictured = results.find((result) => result.paths.length);
  const item = (result) =>
    h("li", {}, card(result, page, { open: result === pictured && "paths" }));
  return {
    status: count(results.length, confident ? "suggestion" : "weak suggestion"),
    content: [
      notice((await blockedList(answer, page)) || message, "warning"),
      h("ol", { class: "cards" }, results.map(item)),
      page.moreButton(results.length),
    ],
  };
}
