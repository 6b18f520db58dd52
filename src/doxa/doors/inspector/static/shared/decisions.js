// The one way in which anything is decided: deliberately, on what was shown, and with a report.

import { call } from "./api.js";
import { isRepeat, notePress, quiet } from "./presses.js";
import { report } from "./report.js";
import { refresh } from "./router.js";

let deciding = false;

export const isDeciding = () => deciding;

/**
 * Runs `act` for a click, redraws the page, and reports what the act gave: an outcome (see
 * report.js), or null if it was called off. The page stays as it is until the presses have
 * stopped, so that a second one can never land on the next case.
 */
export async function decide(event, act) {
  notePress();
  if (deciding || isRepeat(event)) return;
  deciding = true;
  const pressed = event.currentTarget;
  const place = pressed.closest(".case") ?? pressed;
  place.classList.add("deciding");
  try {
    const outcome = await act().catch((error) => ({ title: error.message, refused: true }));
    if (!outcome) return;
    await quiet();
    await refresh();
    report(outcome, outcome.undo && ((click) => decide(click, outcome.undo)));
  } finally {
    place.classList.remove("deciding");
    deciding = false;
  }
}

/** For the verbs that take no `seen`: throws if the memory is no longer as it was shown. */
export async function checkUnchanged({ id, seen }) {
  const { version, memory } = await call("overview/web", { memory_id: id, limit: 1 });
  if (version !== seen) throw changed(`This has changed meanwhile: ${id} is ${memory.status}.`);
}

/** Throws unless a second dry run names the same effects as the one that was shown. */
export function checkPreview(shown, now) {
  if (JSON.stringify(shown) === JSON.stringify(now)) return;
  throw changed("This would now affect other memories than were shown.");
}

function changed(cause) {
  return Object.assign(new Error(`${cause} Nothing was changed.`), { status: "changed" });
}
