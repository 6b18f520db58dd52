// Come in, draw the bar, and show the page that the address names.

import { inboxPage } from "./pages/inbox.js";
import { memoryPage } from "./pages/memory.js";
import { overviewPage } from "./pages/overview.js";
import { searchPage } from "./pages/search.js";
import { sessionsPage } from "./pages/sessions.js";
import { call, enter } from "./shared/api.js";
import { drawBar, updateBar } from "./shared/bar.js";
import { isDeciding } from "./shared/decisions.js";
import { fill } from "./shared/dom.js";
import { refreshIfStale, startRouter } from "./shared/router.js";
import { startIn } from "./shared/scope.js";
import { empty } from "./shared/widgets.js";

const PAGES = {
  search: searchPage,
  memory: memoryPage,
  inbox: inboxPage,
  sessions: sessionsPage,
  overview: overviewPage,
};

// A link pasted over an open page changes only the fragment, and loads nothing by itself.
addEventListener("hashchange", (event) => {
  if (!location.hash.startsWith("#token=")) return;
  event.stopImmediatePropagation();
  location.reload();
});

function onReturn() {
  if (!document.hidden) refreshIfStale(isDeciding);
}

try {
  const launched = await enter();
  startIn(await call("about"), launched);
  drawBar();
  startRouter(PAGES, updateBar);
  addEventListener("focus", onReturn);
  document.addEventListener("visibilitychange", onReturn);
} catch (error) {
  fill(document.getElementById("page"), empty("The inspector is locked", error.message));
}
