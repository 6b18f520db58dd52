// The store at a glance: statuses, growth, questions, track records, spaces and health.

import { call } from "../shared/api.js";
import { growthChart } from "../shared/chart.js";
import { fill, h } from "../shared/dom.js";
import { capital, count, number, sum } from "../shared/format.js";
import { badge, textLink } from "../shared/memories.js";
import { address } from "../shared/router.js";
import { asOf, when, where } from "../shared/scope.js";
import * as widgets from "../shared/widgets.js";

const { button, hint, later, meter, paged, pagedList, panel, table, withCode } = widgets;
const PAGE = 8;
const QUESTIONS = 20;
const CHECKED_AT_ONCE = 10_000; // memories: a check reads the whole ledger, and holds up the rest
const ALWAYS = ["active", "contested", "doubted", "staged", "superseded", "refuted"];

export async function overviewPage() {
  const [census, held] = await Promise.all([
    call("overview/census", where()),
    call("projects", { limit: 10000 }),
  ]);
  const small = sum(held.projects.map(({ memories }) => memories)) <= CHECKED_AT_ONCE;
  return [
    h("h1.unseen", "Overview"),
    h("nav.tiles", { "aria-label": "Memories by status" }, tiles(census.statuses)),
    panel(
      "Growth",
      census.growth.length
        ? growthChart(census.growth)
        : hint("Nothing is stored here yet. Start with `doxa learn` or `doxa import`."),
    ),
    h(
      "div.columns.even",
      h(
        "div.stack",
        panel("Most contested questions", later(questions())),
        panel("Track records", later(authors())),
        panel("Spaces", later(spaces(census.spaces))),
      ),
      panel(asOf() ? "Health, today" : "Health", health(small)),
    ),
  ];
}

function tiles(statuses) {
  return Object.entries(statuses)
    .filter(([status, held]) => held || ALWAYS.includes(status))
    .map(([status, held]) =>
      h("a", { href: address("search", "", { status }) }, h("b", number(held)), badge(status)),
    );
}

async function questions() {
  const { questions: open } = await call("overview/questions", { ...where(), limit: QUESTIONS });
  if (!open.length) {
    return hint("No question is open. Ask one with `doxa learn --kind question`, for claims to answer.");
  }
  return pagedList(open, 5, ({ question, contention, claims, disputes, escalate }) =>
    h(
      "li",
      textLink(question),
      h(
        "p.details",
        h("span", meter(contention, "contested"), `contention ${contention.toFixed(2)}`),
        h("span", count(claims, "claim")),
        h("span", count(disputes, "dispute")),
        escalate && h("span", h("b", "escalate")),
      ),
    ),
  );
}

async function authors() {
  const page = (offset) => call("overview/authors", { ...when(), limit: PAGE, offset });
  const draw = ({ authors: records }) =>
    table(
      ["Author", "Held", "Fell", "Record"],
      records.map(({ author, domain, good, bad, record }) => [
        [author, domain && h("span.hint", ` on ${domain}`)],
        number(good),
        number(bad),
        [meter(record), record.toFixed(2)],
      ]),
    );
  const first = await page(0);
  if (!first.total) return hint("None yet. A record starts when a claim is backed or refuted.");
  return paged(first.total, PAGE, (offset) => (offset ? page(offset).then(draw) : draw(first)));
}

async function spaces(counts) {
  const row = ({ space, forget, replication, retention_days: days }) => [
    [
      h("a", { href: address("search", "", { space }) }, capital(space)),
      h(
        "p.details",
        h("span", `forgets ${forget}`),
        h("span", replication.length ? `may go to ${replication.join(", ")}` : "never leaves"),
        days && h("span", `kept for ${count(days, "day")}`),
      ),
    ],
    number(counts[space]),
  ];
  return table(["Space", "Current"], (await call("spaces")).spaces.map(row));
}

function health(atOnce) {
  const place = h("div.stack");
  const row = ({ name, detail, remedy }) =>
    h(
      "li.memory",
      remedy ? badge("contested", "needs care") : badge("active", "fine"),
      h("div", h("p", h("b", `${capital(name)}. `), withCode(detail)), remedy && hint(remedy)),
    );
  function check() {
    const checked = call("doctor").then(({ checks }) => h("ul.rows", checks.map(row)));
    fill(place, later(checked, "Checking every event of the ledger…"));
  }
  if (atOnce) check();
  else {
    const advice = "A check reads the whole ledger, which takes some seconds in a store this large.";
    fill(place, hint(advice), h("div.buttons", button("Check now", check)));
  }
  return place;
}
