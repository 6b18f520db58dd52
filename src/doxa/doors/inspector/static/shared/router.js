// Addresses are #/PAGE/SUBJECT?options. They hold ids and never text, since browsers keep them.

import { call } from "./api.js";
import { fill } from "./dom.js";
import { empty } from "./widgets.js";

let pages, shown, showing, drawnAt;

export function address(page, subject = "", options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  return `#/${page}${subject ? `/${subject}` : ""}${query.size ? `?${query}` : ""}`;
}

/**
 * A page is an async function that gives its content. Its `signal` aborts once it is left, and
 * `unasked` says that it is being redrawn for a change that was made elsewhere.
 */
export function startRouter(routes, onShown) {
  [pages, shown] = [routes, onShown];
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => {
    document.querySelector("dialog[open]")?.close(); // it asked about the page that was left
    show({ arriving: true });
  });
  show({ arriving: true });
}

/** Draws the page again, where it is. */
export function refresh() {
  return show({});
}

/** Draws the page again if the store has changed since it was drawn, unless the user is `busy`. */
export async function refreshIfStale(busy) {
  const [drawing, now] = [showing, await position()];
  if (drawing === showing && !busy() && (now === null || now !== drawnAt)) show({ unasked: true });
}

/** Null if that is not known. The page itself says what is wrong. */
const position = () => call("position").then((reply) => reply.position, () => null);

async function show({ arriving = false, unasked = false }) {
  const [path, query] = location.hash.slice(2).split("?");
  const [named, subject] = path.split("/");
  const name = Object.hasOwn(pages, named) ? named : "search";
  const options = Object.fromEntries(new URLSearchParams(query));
  const main = document.getElementById("page");
  showing?.abort();
  const { signal } = (showing = new AbortController());
  main.ariaBusy = "true";
  drawnAt = await position();
  if (signal.aborted) return;
  const content = await pages[name]({ subject, options, signal, unasked }).catch((error) =>
    empty("This cannot be shown", error.message),
  );
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = "false";
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Doxa`;
  if (arriving) scrollTo(0, 0);
  if (arriving || document.activeElement === document.body) {
    const first = main.querySelector("[data-first]");
    (first ?? main).focus({ preventScroll: true });
    if (!unasked) first?.scrollIntoView({ block: "nearest" });
  }
  shown(name);
}
