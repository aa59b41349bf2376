// How to start with an API: its documentation, SDKs and variables.

import { h, link, terms } from "./dom.js";

const LANGUAGES = { javascript: "JavaScript", php: "PHP", dotnet: ".NET" };

export const language = (sdk) =>
  LANGUAGES[sdk.language] ?? sdk.language.replace(/^./, (first) => first.toUpperCase());

export const hasStart = (start) =>
  Boolean(start?.docs || start?.sdks.length || start?.variables.length);

export function howToStart({ docs, sdks, variables }) {
  const code = (text) => h("code", {}, text);
  return terms(
    [
      docs && ["Docs", link(docs, docs.replace(/^https:\/\//, ""))],
      ...sdks.map((sdk) => [language(sdk), code(sdk.install || sdk.package)]),
      variables.length && ["Variables", variables.map(code)],
    ],
    "how-to",
  );
}
