// Calls to the server. URLs are relative, so the page works under a proxy's path prefix.

const TOKEN_KEY = `apirec token ${location.pathname}`;
const TIME_LIMIT_SECONDS = 15;
const CHARACTERS_A_SECOND = 2000; // a long text is given more time

/** Fires "locked" when the server wants a token, and "retrained" when its model has changed. */
export const session = new EventTarget();
/** The seconds to wait for the paths that may take longer than the rest. */
export const timeLimits = new Map();

let model;
export let token = "";
try {
  token = sessionStorage.getItem(TOKEN_KEY) ?? "";
} catch {
  // Storage is switched off: the token lasts until the page is reloaded.
}

export function useToken(value) {
  token = value;
  try {
    sessionStorage.setItem(TOKEN_KEY, value);
  } catch {
    // As above.
  }
}

/** The server's JSON, or an error with a message for the user and any HTTP `status`. */
export async function call(path, body, signal) {
  const { response, text } = await send(path, body, signal);
  if (response.status === 401) session.dispatchEvent(new Event("locked"));
  const served = response.headers.get("Apirec-Model");
  if (!served && !response.headers.get("Content-Type")?.includes("json")) {
    const status = response.ok ? "" : ` (status ${response.status})`;
    throw new Error(`Something other than apirec answered${status}, such as a proxy.`);
  }
  const previous = model;
  model = served ?? model;
  if (previous && model !== previous) session.dispatchEvent(new Event("retrained"));
  const answer = parse(text);
  if (response.ok && answer) return answer;
  const message = answer?.error ?? `The answer cannot be read (status ${response.status}).`;
  throw Object.assign(new Error(message), { status: response.status });
}

async function send(path, body, signal) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const post = body && { method: "POST", body: JSON.stringify(body, wellFormed) };
  if (post) headers["Content-Type"] = "application/json";
  const late = new AbortController();
  const usual = TIME_LIMIT_SECONDS + (post?.body.length ?? 0) / CHARACTERS_A_SECOND;
  const timer = setTimeout(() => late.abort(), (timeLimits.get(path) ?? usual) * 1000);
  try {
    const either = AbortSignal.any([late.signal, signal ?? late.signal]);
    const response = await fetch(path, { ...post, headers, signal: either });
    return { response, text: await response.text() };
  } catch {
    const fault = late.signal.aborted ? "took too long to answer" : "cannot be reached";
    throw new Error(`The server ${fault}.`);
  } finally {
    clearTimeout(timer);
  }
}

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A function of one key whose answers are kept until the model changes. Failures are not kept. */
export function cached(load) {
  const answers = new Map();
  session.addEventListener("retrained", () => answers.clear());
  return (key) => {
    if (!answers.has(key)) {
      answers.set(key, load(key));
      answers.get(key).catch(() => answers.delete(key));
    }
    return answers.get(key);
  };
}
