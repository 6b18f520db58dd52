// One memory: its text, what it is linked to, where it came from, and what became of it.

import * as acts from "../shared/acts.js";
import { call } from "../shared/api.js";
import { decide } from "../shared/decisions.js";
import { h } from "../shared/dom.js";
import { capital, cut, minute, number } from "../shared/format.js";
import { graph } from "../shared/graph.js";
import { badge, briefRow, idLink, reasons, textLink, topic, words } from "../shared/memories.js";
import { address } from "../shared/router.js";
import { asOf, when } from "../shared/scope.js";
import { button, facts, hint, pagedList, panel } from "../shared/widgets.js";

const RESTORABLE = ["refuted", "superseded", "expired"];
const DEEDS = {
  learn: "learned",
  refute: "refuted",
  restore: "restored",
  confirm: "confirmed",
  settle: "settled a dispute over",
  audit: "judged",
  move: "moved",
  forget: "erased",
  graduate: "kept",
  form: "read for facts",
  expire: "expired",
  promote: "promoted",
  accept: "accepted",
  link: "linked",
  retire: "retired",
  undo: "took back",
  sync: "reconciled",
};
const TITLES = {
  premise: "Rests on",
  dependant: "Dependants",
  rival: "Rivals",
  successor: "Replaced by",
  predecessor: "Replaces",
  correction: "Outdated by",
  outdated: "Outdates",
  refined: "Refines",
  refinement: "Refined by",
  supported: "Supports",
  support: "Supported by",
  question: "Answers",
  answer: "Answered by",
  source: "Formed from",
  trace: "Gave rise to",
  overridden: "Overrides",
  override: "Overridden by",
  compatible: "True beside",
  repeat: "Said again as",
  copy: "Promoted as",
  revived: "Says again",
  revival: "Revived by",
};

export async function memoryPage({ subject, signal }) {
  const [web, account] = await Promise.all([
    call("overview/web", { memory_id: subject, ...when() }),
    call("why", { memory_id: subject }),
  ]);
  const { memory } = web;
  const linked = web.neighbours.length > 0;
  const corrections = web.neighbours.filter(({ id }) => memory.outdated.some(({ by }) => by === id));
  return [
    corrections.length > 0 && panel("Corrected by", pagedList(corrections, 3, briefRow)),
    h(
      "article.subject",
      h("div.heading", h("h1", capital(memory.kind)), badge(memory.status), h("code", memory.id)),
      h(`p.text.${memory.text.length > 240 ? "long" : "short"}`, words(memory, Infinity)),
      reasons(memory),
      h("div.buttons", actions(web)),
    ),
    linked && panel("Graph", graph(web, signal)),
    h(
      "div.columns",
      h("div.stack", panel("Links", links(web, account)), panel("History", history(account, web))),
      panel("Origin", origin(memory)),
    ),
  ];
}

function actions({ memory, offers, version }) {
  const [shown, current] = [{ ...memory, seen: version }, !RESTORABLE.includes(memory.status)];
  const buttons = {
    restore: current ? ["Split off", acts.split] : ["Restore", acts.restore, "primary"],
    confirm: [memory.outdated.length ? "Still true" : "Confirm", acts.confirm, "primary"],
    adopt: ["Adopt", acts.adopt, "primary"],
    accept: ["Accept", acts.accept, "primary"],
    settle: ["Keep this one", acts.keepOverAll, "primary"],
    amend: ["Amend…", acts.amend],
    correct: ["Correct…", acts.correct],
    refute: ["Refute…", acts.refute],
    promote: ["Promote…", acts.promote],
    forget: ["Forget…", acts.forget, "warning"],
  };
  return offers
    .map((verb) => buttons[verb])
    .map(([label, act, look]) => button(label, (event) => decide(event, () => act(shown)), look));
}

function links({ memory, neighbours }, { premises }) {
  const nearest = neighbours.filter(({ via }) => via === memory.id);
  if (!nearest.length) return hint("Nothing is linked to it. It stands on its own.");
  const group = (title, members) => [
    h("h3", title, h("span.count", number(members.length))),
    pagedList(members, 8, briefRow),
  ];
  return [...Map.groupBy(nearest, ({ role }) => role)].map(([role, members]) =>
    role === "premise" && premises.length > 1 && !asOf()
      ? premises.map((justification, at) => group(at ? "Or on" : TITLES.premise, justification))
      : group(TITLES[role] ?? capital(role), members),
  );
}

function history({ memory, history: steps, omitted }, { neighbours }) {
  const known = steps.filter(({ at }) => !asOf() || new Date(at) <= asOf()).reverse();
  function named(id) {
    const other = neighbours.find((each) => each.id === id);
    if (id === memory.id) return "it";
    return other?.text ? textLink(other, [topic(other), `“${cut(other.text, 80)}”`]) : idLink(id);
  }
  const row = ({ at, author, act, subject, status, reason: why }) =>
    h(
      "li.memory",
      badge(status),
      h(
        "div",
        h("p", h("b", author), ` ${DEEDS[act] ?? act} `, named(subject)),
        why && h("p.text.reason", why),
        h("p.details", minute(at)),
      ),
    );
  const cutShort = omitted > 0 && steps[0]?.at !== memory.recorded_at;
  return [pagedList(known, 8, row), cutShort && hint("Older steps are left out.")];
}

function origin(memory) {
  const { session, attributes } = memory;
  return facts([
    ["Author", memory.author],
    ["Speaker", memory.speaker],
    ["Project", memory.project ?? "global"],
    ["Space", memory.space],
    ["Tier", memory.classification],
    ["Confidence", memory.confidence.toFixed(2)],
    ["Dated", minute(memory.at)],
    ["Stored", minute(memory.recorded_at)],
    ["Expires", memory.expires && minute(memory.expires)],
    ["Session", session && h("a.id", { href: address("sessions", session) }, session)],
    ["Key", memory.key],
    ["Tags", memory.tags.join(", ")],
    ["Heading", memory.heading],
    ["Conversation", memory.conversation],
    ["Source", memory.ref],
    ["Branch", memory.branch],
    ["Commit", memory.commit],
    ...Object.entries(attributes),
  ]);
}
