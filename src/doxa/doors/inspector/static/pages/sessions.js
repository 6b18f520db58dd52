// The sessions' lineage, and for one of them its notes, its next waking, and what changed.

import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { capital, count, minute, number } from "../shared/format.js";
import { ROW, lineage } from "../shared/lineage.js";
import { badge, briefRow, reason, textLink } from "../shared/memories.js";
import { address, refresh } from "../shared/router.js";
import { asOf, scope, when, where } from "../shared/scope.js";
import * as widgets from "../shared/widgets.js";

const { empty, field, hint, later, paged, pagedList, pager, panel, select } = widgets;
const PAGE = 15;
const NOTES = 10;
const CHANGES = 500;

export async function sessionsPage({ subject, options }) {
  const offset = Math.max(parseInt(options.offset) || 0, 0);
  const { sessions, total } = await call("overview/sessions", { ...where(), limit: PAGE, offset });
  const go = (id, changes) => {
    history.pushState(null, "", address("sessions", id, { ...options, ...changes }));
    refresh();
  };
  if (offset && !sessions.length) return sessionsPage({ subject, options: { ...options, offset: 0 } });
  const chosen = subject || sessions[0]?.id;
  if (!chosen) {
    return h(
      "div.narrow",
      h("h1.unseen", "Sessions"),
      empty("No sessions here", "One starts when an agent wakes. Try `doxa wake`, or all projects."),
      waking({ project: scope.project }),
    );
  }
  const row = (session) =>
    h(
      "li",
      { style: { height: `${ROW}px` } },
      h(
        "a",
        {
          href: address("sessions", session.id, { offset }),
          "aria-current": session.id === chosen && "true",
        },
        h("span", h("b", session.author), ` in ${session.project ?? "global memory"}`),
        h("span.details", summary(session)),
      ),
    );
  const others = { listed: sessions, paging: total > PAGE };
  const detail = await details(chosen, options.since, others, go).catch((error) =>
    empty("This session cannot be shown", error.message),
  );
  return h(
    "div.columns.sessions",
    h("h1.unseen", "Sessions"),
    panel(
      "Lineage",
      h("div.lineage", lineage(sessions), h("ul", sessions.map(row))),
      pager(offset, PAGE, total, (to) => go(chosen, { offset: to })),
    ),
    h("div.stack", detail),
  );
}

function summary({ started_at, notes, open }) {
  const parts = [minute(started_at), count(notes, "note"), open && !asOf() && "open"];
  return parts.filter(Boolean).map((part) => h("span", part));
}

const notesOf = (session, offset = 0) =>
  call("overview/notes", { session, ...when(), limit: NOTES, offset });

async function details(id, since, others, go) {
  const first = await notesOf(id);
  const { session } = first;
  const otherId = since ?? session.parent;
  const other = otherId && (await notesOf(otherId)).session;
  const page = (notes) => h("ul.rows", notes.map(note));
  const parent = h("a.id", { href: address("sessions", session.parent) }, session.parent);
  return [
    panel(
      `${session.author} in ${session.project ?? "global memory"}`,
      h(
        "p.details",
        h("span", h("code", session.id)),
        summary(session),
        session.parent && h("span", "follows ", parent),
      ),
      session.spark && [h("h3", "Inherited"), page([session.spark])],
      h("h3", "Notes"),
      session.notes
        ? paged(session.notes, NOTES, (offset) =>
            offset ? notesOf(id, offset).then(({ notes }) => page(notes)) : page(first.notes),
          )
        : hint("It left none. An agent writes them with `note`."),
    ),
    comparison(session, other, others, (to) => go(id, { since: to })),
    waking({ after: id }, session.author),
  ];
}

function note({ id, text, at, handover, broadcast }) {
  const parts = [minute(at), handover && "handover", broadcast && "broadcast"].filter(Boolean);
  return h("li.note", textLink({ id, text }), h("p.details", parts.map((part) => h("span", part))));
}

function comparison(session, other, { listed, paging }, choose) {
  const others = new Map([...listed, ...(other ? [other] : [])].map((each) => [each.id, each]));
  others.delete(session.id);
  if (!others.size) return panel("Diff", hint("There is no other session to compare it with."));
  const choices = [...others.values()].map(({ id, author, project, started_at }) => [
    id,
    `${author} in ${project ?? "global memory"}, ${minute(started_at)}`,
  ]);
  return panel(
    "Diff",
    field("Compare with", select([["", "Choose a session"], ...choices], other?.id ?? "", choose)),
    paging && hint("For sessions that are not listed here, turn the lineage's page."),
    other && later(changes(session, other)),
  );
}

async function changes(...pair) {
  const [earlier, latest] = pair.sort((a, b) => new Date(a.last_at) - new Date(b.last_at));
  const bound = ({ id, last_at }) =>
    asOf() && asOf() < new Date(last_at) ? when().believed_at : id;
  const { changes: found, omitted } = await call("diff", {
    since: bound(earlier),
    until: bound(latest),
    session: latest.id,
    all_projects: earlier.project !== latest.project,
    limit: CHANGES,
  });
  const row = ({ change, memory, cause, at, fell }) =>
    h(
      "li.memory",
      h("span.change", capital(change.toLowerCase())),
      h(
        "div",
        textLink(memory),
        h("p.details", h("span", badge(memory.status)), h("span", reason(cause)), h("span", minute(at))),
        fell.length > 0 && h("div.grounds", h("h3", "Fell with it"), pagedList(fell, 5, briefRow)),
      ),
    );
  const span = "between the last act of one and the last act of the other";
  if (!found.length) return hint(`No belief changed ${span}.`);
  return [
    hint(`${count(found.length + omitted, "change")} ${span}.`),
    pagedList(found, 10, row),
    omitted > 0 && hint(`The oldest ${number(omitted)} are left out. Choose closer sessions.`),
  ];
}

function waking(fields, author = "you") {
  const text = call("overview/wake", fields).then((woken) =>
    h("pre.text", { tabindex: 0 }, woken.text),
  );
  return panel(
    "What wake would say now",
    hint(`To ${author}, on starting the next session. Looking at it starts none.`),
    later(text),
  );
}
