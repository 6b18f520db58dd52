// Addresses are #/PAGE/SUBJECT?options. They hold ids and never text, since browsers keep them.

import { fill } from "./dom.js";
import { empty } from "./widgets.js";

let pages, shown, showing;

export function address(page, subject = "", options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  return `#/${page}${subject ? `/${subject}` : ""}${query.size ? `?${query}` : ""}`;
}

/** A page is an async function that gives its content. Its `signal` aborts once it is left. */
export function startRouter(routes, onShown) {
  [pages, shown] = [routes, onShown];
  addEventListener("hashchange", () => {
    document.querySelector("dialog[open]")?.close(); // it asked about the page that was left
    show({ arriving: true });
  });
  show({ arriving: true });
}

/** Draws the page again, where it is. */
export function refresh() {
  return show({ arriving: false });
}

async function show({ arriving }) {
  const [path, query] = location.hash.slice(2).split("?");
  const [named, subject] = path.split("/");
  const name = Object.hasOwn(pages, named) ? named : "search";
  const options = Object.fromEntries(new URLSearchParams(query));
  const main = document.getElementById("page");
  showing?.abort();
  const { signal } = (showing = new AbortController());
  main.ariaBusy = "true";
  const content = await pages[name]({ subject, options, signal }).catch((error) =>
    empty("This cannot be shown", error.message),
  );
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = "false";
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Doxa`;
  if (arriving) scrollTo(0, 0);
  if (arriving || document.activeElement === document.body) {
    (main.querySelector("[data-first]") ?? main).focus({ preventScroll: arriving });
  }
  shown(name);
}
