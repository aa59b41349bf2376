// The stack as a file to take away.

import { details, label } from "./apis.js";
import { button, h, webAddress } from "./dom.js";
import { language } from "./start.js";
import { unique } from "./state.js";

const FORMATS = [
  ["Markdown", "stack.md", "text/markdown", toMarkdown],
  ["JSON", "stack.json", "application/json", (stack) => `${JSON.stringify(stack, null, 2)}\n`],
];

export function exportButtons(needs, page) {
  const offer = ([name, download, type, write]) => {
    const click = async () => {
      const content = write(await collect(needs, page));
      const href = URL.createObjectURL(new Blob([content], { type }));
      h("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    };
    const attributes = { click: () => click().catch((error) => page.tell(error.message)) };
    return button("export", name, attributes, `Download ${name}`);
  };
  return FORMATS.map(offer);
}

/** The APIs in the stack, then the picks that are not in it yet. */
async function collect(needs, page) {
  const picks = needs.flatMap(({ pick }) => pick?.id ?? []);
  const entry = ({ id, name, description, url, deprecated, start }) => {
    const met = needs.filter((need) => (need.api ?? need.pick)?.id === id);
    return {
      id,
      name,
      status: page.stack.includes(id) ? "in stack" : "suggested",
      needs: met.map(({ text }) => text),
      description,
      url,
      deprecated,
      start,
    };
  };
  return {
    description: page.state.text.trim(),
    constraints: page.reading.constraints.map(({ text, need = null, applied = false }) => ({
      text,
      need,
      applied,
    })),
    apis: (await Promise.all(unique([...page.stack, ...picks]).map(details))).map(entry),
    unmet: needs.filter(({ status }) => status === "unmet").map(({ text }) => text),
  };
}

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
/** Text that Markdown shows as it is. */
const plain = (text) =>
  oneLine(text)
    .replace(/[\\`*_[\]<>&|~$#]|^[-+=]/g, "\\$&")
    .replace(/^(\d+)([.)])/, "$1\\$2");
const code = (text) => (text.includes("`") ? plain(text) : `\`${oneLine(text)}\``);
const address = (url) =>
  webAddress(url) && `<${webAddress(url).replace(/[<> ]/g, encodeURIComponent)}>`;
const bullets = (lines) =>
  lines
    .filter(Boolean)
    .map((line) => `- ${line}`)
    .join("\n");

function toMarkdown({ description, constraints, apis, unmet }) {
  const constraint = ({ text, need, applied }) =>
    `Constraint${need ? ` for ${plain(need)}` : ""}: ${plain(text)}${applied ? "" : " (not checked)"}`;
  const section = ({ id, status, needs, description, url, deprecated, start }) => [
    `## ${plain(label(id))}${status === "suggested" ? " (suggested)" : ""}`,
    plain(description),
    bullets([
      deprecated && "Deprecated",
      needs.length && `For: ${needs.map(plain).join("; ")}`,
      address(url) && `Site: ${address(url)}`,
      address(start.docs) && `Docs: ${address(start.docs)}`,
      ...start.sdks.map((sdk) => `${language(sdk)}: ${code(sdk.install || sdk.package)}`),
      start.variables.length && `Variables: ${start.variables.map(code).join(", ")}`,
    ]),
  ];
  const blocks = [
    "# API stack",
    plain(description),
    bullets(constraints.map(constraint)),
    ...apis.flatMap(section),
    unmet.length && `## Needs with no match\n\n${bullets(unmet.map(plain))}`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
