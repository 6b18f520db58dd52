// What waits for a decision, in five trays that can be worked through by keyboard.

import * as acts from "../shared/acts.js";
import { call } from "../shared/api.js";
import { inboxCounts } from "../shared/bar.js";
import { h, onKeys } from "../shared/dom.js";
import { capital, cut, minute, number } from "../shared/format.js";
import { badge, briefRow, details, listOfIds, reason, textLink } from "../shared/memories.js";
import { address, refresh } from "../shared/router.js";
import { asOf, where } from "../shared/scope.js";
import { button, empty, facts, hint, pager } from "../shared/widgets.js";
import { wordDiff } from "../shared/word-diff.js";

const PAGE = 10;
const COMPARED = 4000; // characters of each side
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

let cursor = { place: null, at: 0 }; // outlives a redraw, so that the next case takes its place

export async function inboxPage({ subject, options, signal }) {
  const counts = await inboxCounts();
  const names = Object.keys(TRAYS);
  const name = names.includes(subject) ? subject : (names.find((n) => counts[n]) ?? names[0]);
  const lastPage = Math.max(Math.ceil(counts[name] / PAGE) - 1, 0) * PAGE;
  const offset = Math.min(Math.max(parseInt(options.offset) || 0, 0), lastPage);
  const here = address("inbox", name, { offset });
  const cards = counts[name] ? (await cases(name, offset)).map(TRAYS[name].card) : [];
  if (signal.aborted) return null;
  history.replaceState(null, "", here);
  cursor = { place: here, at: cursor.place === here ? Math.min(cursor.at, cards.length - 1) : 0 };
  cursor.at = Math.max(cursor.at, 0);

  const go = (tray, offset) => (location.hash = address("inbox", tray, { offset }));
  const items = cards.map((card, at) =>
    h("li.case", { tabindex: -1, "data-first": at === cursor.at, onfocusin: () => mark(at) }, card),
  );
  function mark(at) {
    cursor.at = at;
    items.forEach((item, each) => (item.ariaCurrent = each === at ? "true" : null));
  }
  function move(by) {
    const beyond = offset + by * PAGE;
    if (items[cursor.at + by]) items[cursor.at + by].focus();
    else if (beyond >= 0 && beyond <= lastPage) go(name, beyond);
  }
  const beside = (by) => go(names.at((names.indexOf(name) + by) % names.length));
  const moves = {
    j: () => move(1),
    k: () => move(-1),
    h: () => beside(-1),
    l: () => beside(1),
    o: () => items[cursor.at]?.querySelector("a.text")?.click(),
  };
  onKeys(signal, ({ key, repeat }) => {
    const buttons = [...(items[cursor.at]?.querySelectorAll("button") ?? [])];
    const pressed = buttons.find((each) => each.ariaKeyShortcuts === key);
    if (!repeat) pressed?.click(); // a held key must not decide case after case
    moves[key]?.();
    return pressed || key in moves;
  });
  mark(cursor.at);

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
  return (await call("overview/inbox", { tray, ...where(), ...page })).cases;
}

function shortcuts() {
  const keys = (pressed, does) => h("span", [...pressed].map((key) => h("kbd", key)), does);
  return h("p.shortcuts", keys("jk", "case"), keys("hl", "tray"), keys("o", "open"));
}

function choice([key, label, act]) {
  if (asOf()) return null;
  const content = [label, h("kbd", { "aria-hidden": "true" }, key)];
  return button(content, () => acts.perform(act, refresh), "plain", { "aria-keyshortcuts": key });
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
    h("div.side", h("h2", title), textLink(memory, text), details(memory), choice(decision));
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
      h("h2.request", h("b", request.agent), " asks to ", request.verb.split(".").at(-1).replaceAll("_", " ")),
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
