// What waits for a decision, in five trays that can be worked through by keyboard.

import * as acts from "../shared/acts.js";
import { call } from "../shared/api.js";
import { inboxCounts } from "../shared/bar.js";
import { decide } from "../shared/decisions.js";
import { h, onKeys } from "../shared/dom.js";
import { capital, cut, minute, number } from "../shared/format.js";
import { badge, briefRow, details, listOfIds, reason, textLink, topic } from "../shared/memories.js";
import { isRepeat } from "../shared/presses.js";
import { visibleHeight } from "../shared/report.js";
import { address } from "../shared/router.js";
import { asOf, where } from "../shared/scope.js";
import { button, empty, facts, hint, pager } from "../shared/widgets.js";
import { wordDiff } from "../shared/word-diff.js";

const PAGE = 10;
const COMPARED = 4000; // characters of each side
const SEEN_SHARE = 0.75; // of a card, or of the window if that is smaller, for a key to act on it
const NAMES_MEMORIES = /^(memory_id|rival|by|depends_on|supersedes|refines|supports|contradicts|answers)$/;
const TRAYS = {
  disputes: {
    about: "Two memories conflict, and both are recalled until you settle it.",
    none: ["No open disputes", "When agents disagree, the two claims come here side by side."],
    card: dispute,
  },
  doubted: {
    about: "What these rest on was replaced or forgotten. Do they still hold?",
    none: ["Nothing is in doubt", "A memory comes here when one of its premises changes."],
    card: ({ memories: [memory], ...rest }) =>
      single(memory, rest, [
        ["y", "Still holds", () => acts.confirm(memory)],
        ["c", "Correct…", () => acts.correct(memory, { stay: true })],
        ["n", "Refute…", () => acts.refute(memory)],
      ]),
  },
  staged: {
    about: "Overheard or proposed, and not yet proven. A trace that nobody uses expires by itself.",
    none: ["No staged traces", "They form when a session sleeps. `doxa install HOST` sets that up."],
    card: ({ memories: [memory], ...rest }) =>
      single(memory, rest, [
        rest.offers.includes("adopt")
          ? ["y", "Adopt", () => acts.adopt(memory)]
          : ["y", "Keep", () => acts.confirm(memory)],
        ["n", "Refute…", () => acts.refute(memory)],
        ["f", "Forget…", () => acts.forget(memory)],
      ]),
  },
  quarantine: {
    about: "These came with no classification, from any project. No search finds them.",
    none: ["Quarantine is empty", "An entry that comes with no classification waits here for you."],
    card: ({ memories: [memory] }) =>
      single(memory, { grounds: [] }, [
        ["y", "Accept", () => acts.accept(memory)],
        ["n", "Reject…", () => acts.rejectQuarantined(memory)],
      ]),
  },
  approvals: {
    about: "Calls that an agent may not make alone, from any project, the oldest first.",
    none: ["Nothing waits for approval", "`doxa passport issue` says what an agent may do alone."],
    card: approval,
  },
};

// It outlives the page, so that Back returns to its case, or to the one that took that place.
let cursor = { place: null, at: 0, name: null };

export async function inboxPage({ subject, options, signal, unasked }) {
  const counts = await inboxCounts();
  const names = Object.keys(TRAYS);
  const name = names.includes(subject) ? subject : (names.find((n) => counts[n]) ?? names[0]);
  const lastPage = Math.max(Math.ceil(counts[name] / PAGE) - 1, 0) * PAGE;
  const offset = Math.min(Math.max(parseInt(options.offset) || 0, 0), lastPage);
  const here = address("inbox", name, { offset });
  const listed = counts[name] ? await cases(name, offset) : [];
  if (signal.aborted) return null;
  history.replaceState(null, "", here);
  const first = resumeAt(here, listed, unasked);

  const go = (tray, offset) => (location.hash = address("inbox", tray, { offset }));
  const items = listed.map((each, at) =>
    h(
      "li.case",
      { tabindex: -1, "data-first": at === first, onfocusin: () => mark(at) },
      TRAYS[name].card(each),
    ),
  );
  function mark(at) {
    cursor = { place: here, at, name: listed[at] && nameOf(listed[at]) };
    items.forEach((item, each) => (item.ariaCurrent = each === at ? "true" : null));
  }
  function goTo(item) {
    item?.focus({ preventScroll: true });
    item?.scrollIntoView({ block: "nearest" });
  }
  function move(by) {
    const beyond = offset + by * PAGE;
    if (cursor.at < 0) goTo(items.find(isInView) ?? items[0]);
    else if (items[cursor.at + by]) goTo(items[cursor.at + by]);
    else if (beyond >= 0 && beyond <= lastPage) go(name, beyond);
  }
  /** A key for a case that is out of view only brings it into view. */
  function press(control) {
    if (isInView(items[cursor.at])) control.click();
    else goTo(items[cursor.at]);
  }
  const beside = (by) => go(names.at((names.indexOf(name) + by) % names.length));
  const moves = { j: () => move(1), k: () => move(-1), h: () => beside(-1), l: () => beside(1) };
  onKeys(signal, (event) => {
    const wanted = event.key === "o" ? "a.text" : `[aria-keyshortcuts="${CSS.escape(event.key)}"]`;
    const control = items[cursor.at]?.querySelector(wanted);
    if (control && !isRepeat(event)) press(control);
    moves[event.key]?.();
    return control || event.key in moves;
  });
  mark(first);

  const tab = (tray) =>
    h(
      "a",
      { href: address("inbox", tray), "aria-current": tray === name && "page" },
      capital(tray),
      h("span.count", number(counts[tray])),
    );
  return h(
    "div.narrow",
    h("h1.unseen", "Inbox"),
    h("nav.tabs", { "aria-label": "Trays" }, names.map(tab)),
    items.length
      ? [
          h("div.lead", hint(TRAYS[name].about), shortcuts()),
          h("ul.stack", items),
          pager(offset, PAGE, counts[name], (to) => go(name, to)),
        ]
      : name === "approvals" && asOf()
        ? empty("The past keeps no requests", "Go back to now to see those that wait.")
        : empty(...TRAYS[name].none),
  );
}

async function cases(tray, offset) {
  const page = { limit: PAGE, offset };
  if (tray === "approvals") return (await call("approvals/list", page)).requests;
  const { cases: found } = await call("overview/inbox", { tray, ...where(), ...page });
  const asSeen = ({ memories, version }) => memories.map((each) => ({ ...each, seen: version }));
  return found.map((each) => ({ ...each, memories: asSeen(each) }));
}

const nameOf = ({ id, memories }) => id ?? memories.map((memory) => memory.id).join();

/** The case to be on. If it was decided elsewhere, none: the next key was not meant for another. */
function resumeAt(place, listed, unasked) {
  const same = listed.findIndex((each) => nameOf(each) === cursor.name);
  if (unasked) return same;
  if (cursor.place !== place) return 0;
  return same >= 0 ? same : Math.max(Math.min(cursor.at, listed.length - 1), 0);
}

function isInView(card) {
  const { top, bottom, height } = card.getBoundingClientRect();
  const shown = Math.min(bottom, visibleHeight()) - Math.max(top, 0);
  return shown >= SEEN_SHARE * Math.min(height, visibleHeight());
}

function shortcuts() {
  const keys = (pressed, does) => h("span", [...pressed].map((key) => h("kbd", key)), does);
  return h("p.shortcuts", keys("jk", "case"), keys("hl", "tray"), keys("o", "open"));
}

function choice([key, label, act]) {
  if (asOf()) return null;
  const content = [label, h("kbd", { "aria-hidden": "true" }, key)];
  return button(content, (event) => decide(event, act), "plain", { "aria-keyshortcuts": key });
}

function single(memory, { reason: why, grounds }, choices) {
  return [
    h("div.claim", badge(memory.status), textLink(memory), details(memory)),
    why && h("p.reason", reason(why)),
    grounds.length > 0 &&
      h(
        "div.grounds",
        h("h2", memory.status === "staged" ? "Formed from" : "What changed"),
        h("ul.rows", grounds.map(briefRow)),
      ),
    h("div.buttons", choices.map(choice)),
  ];
}

function dispute({ memories: [newer, older], ...rest }) {
  if (!older) {
    return single(newer, rest, [
      ["y", "It holds", () => acts.keep(newer)],
      ["n", "Refute…", () => acts.refute(newer)],
    ]);
  }
  const marked = wordDiff(cut(newer.text, COMPARED), cut(older.text, COMPARED)).map((runs) =>
    runs.map(({ text, differs }) => (differs ? h("mark", text) : text)),
  );
  const side = (title, memory, text, decision) =>
    h(
      "div.side",
      h("h2", title),
      textLink(memory, [topic(memory), text]),
      details(memory),
      choice(decision),
    );
  return [
    h(
      "div.sides",
      side("Newer", newer, marked[0], ["1", "Keep this", () => acts.keep(newer, older)]),
      side("Older", older, marked[1], ["2", "Keep that", () => acts.keep(older, newer)]),
    ),
    h(
      "div.verdict",
      h("p.reason", reason(rest.reason)),
      choice(["b", "Both are true", () => acts.keepBoth(newer, older)]),
    ),
  ];
}

function approval(request) {
  const given = Object.entries(request.arguments).filter(
    ([, value]) => value !== null && value !== false && value.length !== 0,
  );
  function shown(name, value) {
    if (NAMES_MEMORIES.test(name)) return listOfIds([value].flat());
    return h("span.text.long", typeof value === "string" ? value : JSON.stringify(value));
  }
  const label = (name) => (name === "memory_id" ? "Memory" : capital(name.replaceAll("_", " ")));
  const parts = [minute(request.at), ...request.spaces.map((space) => `${space} space`)];
  return [
    h(
      "div",
      h("h2.request", h("b", request.agent), " asks to ", acts.wish(request)),
      h("p.details", parts.map((part) => h("span", part))),
    ),
    facts(given.map(([name, value]) => [label(name), shown(name, value)])),
    h(
      "div.buttons",
      choice(["y", "Approve", () => acts.approve(request)]),
      choice(["n", "Reject", () => acts.reject(request)]),
    ),
  ];
}
