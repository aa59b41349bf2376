// The picture behind a result: your app, the apps that resemble it, and what those apps use.

import { label } from "./apis.js";
import { h } from "./dom.js";

const DESCRIPTION = { name: "Description", kind: "text" };

export function pathsPicture(result, { stack }) {
  const { paths } = result;
  const node = ({ id }, kind) => ({ id, name: label(id), kind });
  const own = ({ id }) => stack.includes(id);
  const before = side(paths, ({ via, similar }) => [
    ...(similar ? [DESCRIPTION] : []),
    ...via.filter(own).map((api) => node(api, "api")),
  ]);
  // In a plan, an app may also use the picks for other needs.
  const after = side(paths, ({ via }) => [
    node(result, "suggestion"),
    ...via.filter((api) => !own(api)).map((api) => node(api, "pick")),
  ]);
  const apps = paths.map(({ app, example }) => ({ ...app, kind: example ? "example" : "app" }));
  const kinds = [...new Set(apps.map((app) => `${app.kind}s`))].sort().join(" and ");
  const spoken = paths.map(({ app, via }) => {
    return `${app.name} uses ${[...via, result].map(({ id }) => label(id)).join(" and ")}.`;
  });
  const titles = [before.nodes.length ? "Your app" : "", "", kinds, "", "Suggested"];
  return h(
    "div",
    { class: "picture", role: "img", "aria-label": spoken.join(" ") },
    titles.map((title) => h("small", {}, title)),
    column(before.nodes),
    lines(before.edges, before.nodes.length, apps.length),
    column(apps),
    lines(
      after.edges.map((edge) => edge.toReversed()),
      apps.length,
      after.nodes.length,
    ),
    column(after.nodes),
  );
}

/** The distinct nodes that the apps connect to, and each edge as [node, app]. */
function side(paths, connected) {
  const nodes = new Map();
  const edges = paths.flatMap((path, row) =>
    connected(path).map((node) => {
      nodes.set(node.id, node);
      return [[...nodes.keys()].indexOf(node.id), row];
    }),
  );
  return { nodes: [...nodes.values()], edges };
}

function column(nodes) {
  const box = ({ name, kind }) => h("bdi", { class: `node ${kind}`, title: name }, name);
  return h(
    "div",
    { class: "nodes" },
    nodes.map((node) => h("div", {}, box(node))),
  );
}

// A column gives its nodes equal rows, so their heights are known without measuring.
function lines(edges, left, right) {
  const curve = ([from, to]) => {
    const [start, end] = [(from + 0.5) / left, (to + 0.5) / right];
    return h("path", { d: `M0 ${start}C.5 ${start} .5 ${end} 1 ${end}` });
  };
  const drawing = h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, edges.map(curve));
  return h("div", { class: "lines" }, drawing);
}
