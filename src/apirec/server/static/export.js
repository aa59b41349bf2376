// The stack as a file to take away.

import { details, label } from "./apis.js";
import { isCallable } from "./calls.js";
import { button, h, webAddress } from "./dom.js";
import { language } from "./start.js";
import { unique } from "./state.js";

export const asJson = (value) => `${JSON.stringify(value, null, 2)}\n`;

const FORMATS = [
  ["Markdown", "stack.md", toMarkdown],
  ["JSON", "stack.json", asJson],
];

export const exportButtons = (needs, page) =>
  FORMATS.map(([name, file, write]) =>
    downloadButton(name, file, page, async () => write(await collect(needs, page))),
  );

/** A button that saves the text that `write` gives as a file. */
export function downloadButton(name, file, page, write) {
  const save = async () => {
    const href = URL.createObjectURL(new File([await write()], file));
    h("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const attributes = { click: () => save().catch((error) => page.tell(error.message)) };
  return button("export", name, attributes, `Download ${name}`);
}

/** The APIs in the stack, then the picks that are not in it yet. */
async function collect(needs, page) {
  const picks = needs.flatMap(({ pick }) => pick?.id ?? []);
  const call = ({ text: need, operation: { id, summary, links, missing } }) => {
    return { need, id, summary, links, missing };
  };
  const entry = ({ id, name, description, url, deprecated, start }) => {
    const met = needs.filter((need) => (need.api ?? need.pick)?.id === id);
    return {
      id,
      name,
      status: page.stack.includes(id) ? "in stack" : "suggested",
      needs: met.map(({ text }) => text),
      calls: met.filter(({ operation }) => isCallable(operation)).map(call),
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
  const call = ({ id, summary, links, missing }) =>
    [
      `Call: ${code(id)} ${plain(summary)}`,
      ...links.map(({ input, output, api, operation }) => {
        const source = `${output ? code(output) : "the result"} of ${code(operation)}`;
        return `${code(input)} from ${source} in ${plain(label(api))}`;
      }),
      ...(missing.length ? [`You supply: ${missing.map(code).join(", ")}`] : []),
    ].join("\n  - ");
  const section = ({ id, status, needs, calls, description, url, deprecated, start }) => [
    `## ${plain(label(id))}${status === "suggested" ? " (suggested)" : ""}`,
    plain(description),
    bullets([
      deprecated && "Deprecated",
      needs.length && `For: ${needs.map(plain).join("; ")}`,
      ...calls.map(call),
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
