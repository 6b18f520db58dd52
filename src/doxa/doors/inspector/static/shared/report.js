// What the last decision did. It stays at the foot of the window until it is dismissed or left.

import { fill, h, onKeys } from "./dom.js";
import { briefRow } from "./memories.js";
import { button, hint, pagedList, withCode } from "./widgets.js";

const ROWS = 3;
const place = document.getElementById("report");

/** An outcome has a `title`, and may have the memories that `changed`, `notices` and `refused`. */
export function report({ title, changed = [], notices = [], refused = false }, undo) {
  const key = h("kbd", { "aria-hidden": "true" }, "u");
  fill(
    place,
    h(
      refused ? "div.outcome.refused" : "div.outcome",
      h(
        "div.heading",
        h("p", withCode(title)),
        undo && button(["Undo", key], undo, "plain", { "aria-keyshortcuts": "u" }),
        button("Dismiss", dismiss),
      ),
      changed.length > 0 && pagedList(changed, ROWS, briefRow),
      notices.map((notice) => hint(notice)),
    ),
  );
  makeRoom();
  document.activeElement.closest(".case")?.scrollIntoView({ block: "nearest" });
}

export function dismiss() {
  fill(place);
  makeRoom();
}

/** How far down the window the page can be seen. */
export const visibleHeight = () => innerHeight - place.offsetHeight;

function makeRoom() {
  document.documentElement.style.setProperty("--report", `${place.offsetHeight}px`);
}

addEventListener("hashchange", dismiss);
onKeys(undefined, ({ key, repeat }) => {
  if (key === "u" && !repeat) place.querySelector("[aria-keyshortcuts=u]")?.click();
});
