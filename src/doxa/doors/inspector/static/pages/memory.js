// One memory: its text, what it is linked to, where it came from, and what became of it.

import * as acts from "../shared/acts.js";
import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { capital, minute, number } from "../shared/format.js";
import { graph } from "../shared/graph.js";
import { badge, briefRow, idLink, reason, words } from "../shared/memories.js";
import { address, refresh } from "../shared/router.js";
import { asOf, when } from "../shared/scope.js";
import { button, facts, hint, pagedList, panel } from "../shared/widgets.js";

const CURRENT = ["active", "staged", "contested", "doubted"];
const UNJUDGED = ["turn", "entry", "note", "observation", "constitution"];
const TITLES = {
  premise: "Rests on",
  dependant: "Dependants",
  rival: "Rivals",
  successor: "Replaced by",
  predecessor: "Replaces",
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
  return [
    h(
      "article.subject",
      h("div.heading", h("h1", capital(memory.kind)), badge(memory.status), h("code", memory.id)),
      h(`p.text.${memory.text.length > 240 ? "long" : "short"}`, words(memory, Infinity)),
      memory.reason && h("p.reason", reason(memory.reason)),
      !asOf() && h("div.buttons", actions(memory)),
    ),
    linked && panel("Graph", graph(web, signal)),
    h(
      "div.columns",
      h("div.stack", panel("Links", links(web, account)), panel("History", history(account))),
      panel("Origin", origin(memory)),
    ),
  ];
}

function actions(memory) {
  const { status, kind } = memory;
  const [current, judged] = [CURRENT.includes(status), !UNJUDGED.includes(kind)];
  const proposal = status === "staged" && kind === "axiom";
  const unsure = ["doubted", "unsupported", "staged"].includes(status) && !proposal;
  const offered = [
    ["Restore", acts.restore, ["refuted", "superseded", "expired"].includes(status), "primary"],
    ["Confirm", acts.confirm, unsure && judged, "primary"],
    ["Adopt", acts.adopt, proposal, "primary"],
    ["Accept", acts.accept, status === "quarantined", "primary"],
    ["Keep this one", acts.keep, status === "contested", "primary"],
    ["Split off", acts.restore, current && memory.reinforces],
    ["Correct…", acts.correct, current && judged],
    ["Refute…", acts.refute, judged && !["refuted", "forgotten", "quarantined"].includes(status)],
    ["Promote…", acts.promote, current && !["note", "constitution"].includes(kind)],
    ["Forget…", acts.forget, status !== "forgotten", "warning"],
  ];
  return offered
    .filter(([, , fits]) => fits)
    .map(([label, act, , look]) =>
      button(label, () => acts.perform(() => act(memory), refresh), look),
    );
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

function history({ memory, history: steps, omitted }) {
  const known = steps.filter(({ at }) => !asOf() || new Date(at) <= asOf()).reverse();
  const row = ({ at, author, act, subject, status, reason: why }) =>
    h(
      "li.memory",
      badge(status),
      h(
        "div",
        h("p", capital(act), subject !== memory.id && [" of ", idLink(subject)], ` by ${author}`),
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
