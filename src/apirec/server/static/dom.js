// Building elements. Strings only ever become text nodes, so catalog text is never markup.

export const byId = (id) => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  fill(element, ...children);
  return element;
}

/** Replace the children. Lists are flattened, and whatever is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

let refilling = false;
/** Whether a control is losing the focus only because it is being drawn again. */
export const isRefilling = () => refilling;

/** As `fill`, but keyboard focus stays on the same control, or else on the one in its place. */
export function refill(element, fallback, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const { action, subject } = focused?.dataset ?? {};
  const peers = () => [...element.querySelectorAll(`[data-action="${action}"]`)];
  const place = peers().indexOf(focused);
  refilling = true;
  fill(element, ...children);
  refilling = false;
  if (!focused) return;
  const same = peers().find((peer) => peer.dataset.subject === subject);
  (same ?? peers()[place] ?? peers().at(-1) ?? fallback).focus({ preventScroll: true });
}

/** A button that `refill` can find again. */
export function button(action, subject, attributes, ...children) {
  const identity = { type: "button", "data-action": action, "data-subject": subject };
  return h("button", { ...identity, ...attributes }, ...children);
}

/** The URL if it is http(s), as the browser itself reads it. */
export function webAddress(url) {
  const { protocol, href } = URL.parse(url) ?? {};
  return ["http:", "https:"].includes(protocol) ? href : undefined;
}

/** The content, as a link if the URL is a web address. */
export function link(url, content) {
  const href = webAddress(url);
  return href
    ? h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content)
    : content;
}

/** A description list of [term, content] rows. */
export function terms(rows, style) {
  const row = ([term, content]) => [h("dt", {}, term), h("dd", {}, content)];
  return h("dl", { class: style }, rows.filter(Boolean).map(row));
}

export const notice = (content, style = "") =>
  content && h("p", { class: `notice ${style}` }, content);

/** An error's message, with a way to try again unless the request itself is at fault. */
export function failure(error, retry) {
  const again = error.status !== 422 && button("retry", "", { click: retry }, "Try again");
  return h("p", { class: "notice error", role: "alert" }, error.message, again);
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
