// Search as you type. With no query, the latest memories.

import { call } from "../shared/api.js";
import { NO_FILTERS, asked } from "../shared/asked.js";
import { fill, h, onKeys } from "../shared/dom.js";
import { count, memories, sum } from "../shared/format.js";
import { ID, memoryRow } from "../shared/memories.js";
import { about, asOf, endOf, startOf, when, where } from "../shared/scope.js";
import { button, empty, field, hint, meter, pager, problem, select, table } from "../shared/widgets.js";

const PAGE = 20;
const HITS = 100; // ranked at once, so that the order holds from page to page
const PAUSE = 120; // milliseconds without a key
const TOLD = 8; // signals of one hit; the weaker are summed
const WEAK = 0.3; // a score under this, with none of the query's words, is no match
const SIGNALS = {
  keywords: "Has the query's words",
  meaning: "Close in meaning",
  distinct_meaning: "Closer in meaning than the others",
  new_coverage: "Brings the words up itself",
  nearby_coverage: "The words are in it or near it",
  wide_coverage: "The words are in the text around it",
  previous_meaning: "The turn before is close in meaning",
  next_meaning: "The turn after is close in meaning",
  earlier_keywords: "An earlier turn has the words",
  question_keywords: "Follows a question with the words",
  question_meaning: "Follows a similar question",
  run_keywords: "A message sent just before or after has the words",
  sitting_keywords: "Its conversation has the words",
  sitting_meaning: "Its conversation is close in meaning",
  speaker_named: "The query names its speaker",
  in_period: "Falls in the period asked about",
  in_rare_period: "Few others fall in that period",
  names_period: "Names the period asked about",
  tells_when: "Says when, as the query asks",
  about_self: "Is first-hand",
  assistant_for_self: "An assistant said it, and the query is about you",
  brief: "Is brief",
  asks: "Is a question",
  has_time: "Mentions a time",
  opens_sitting: "Opens a conversation",
  reranked: "The reranker's verdict",
  freshness: "Freshness",
  trust: "Trust in its author",
  doubted: "Is in doubt",
  decision: "Is a decision",
  reworded: "Only rewords a turn",
  linked: "Shares a name with a better hit",
};

let lastPlace;

export async function searchPage({ options, signal }) {
  if (options.status || options.space) {
    const { status = "", space = "" } = options;
    const filters = { ...NO_FILTERS, status, space };
    Object.assign(asked, { query: "", offset: 0, filtering: true, filters });
    history.replaceState(null, "", "#/search");
  }
  if (lastPlace !== (lastPlace = JSON.stringify(where()))) asked.offset = 0;
  const results = h("section.results", { "aria-label": "Results" });
  const summary = h("p.hint", { role: "status" });
  let [timer, running, wanted] = [];

  /** One search at a time. What is typed meanwhile is searched next. */
  async function update() {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      const found = await find(turn).catch((error) => ["", problem(error)]);
      fill(summary, found[0]);
      fill(results, found[1]);
    }
    results.ariaBusy = "false";
    running = false;
  }
  function changed() {
    asked.offset = 0;
    results.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE);
  }
  async function turn(offset) {
    asked.offset = offset;
    await update();
    scrollTo(0, 0);
    results.querySelector("a")?.focus({ preventScroll: true });
  }

  const box = h("input.query", {
    type: "search",
    placeholder: "Search by words, meaning or id",
    "aria-label": "Search memories",
    "data-first": matchMedia("(hover: hover)").matches,
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => changed((asked.query = box.value)),
  });
  onKeys(signal, ({ key }) => key === "/" && (box.select(), true));
  const before = asked.query;
  const [{ authors }] = await Promise.all([call("overview/census", where()), update()]);
  box.value = asked.query;
  if (asked.query !== before) changed(); // typed into the page that this one replaces
  return h(
    "div.narrow",
    h("h1.unseen", "Search"),
    h("search", box, filters(Object.keys(authors).sort(), changed)),
    summary,
    results,
  );
}

function filters(authors, changed) {
  const place = h("div.filters");
  const title = h("summary");
  function entitle() {
    const set = Object.values(asked.filters).filter(Boolean).length;
    fill(title, "Filters", set > 0 && h("span.count", set));
  }
  function set(values) {
    Object.assign(asked.filters, values);
    entitle();
    changed();
  }
  function choice(label, name, choices) {
    return field(label, select(choices, asked.filters[name], (value) => set({ [name]: value })));
  }
  function typed(label, name, type) {
    const oninput = ({ target }) => set({ [name]: target.value });
    const [value, max] = [asked.filters[name], type === "date" && "9999-12-31"];
    return field(label, h("input", { type, value, max, autocomplete: "off", oninput }));
  }
  function draw() {
    const known = new Set([...authors, asked.filters.author].filter(Boolean));
    fill(
      place,
      choice("Status", "status", [["", "Current"], ["any", "Any"], ...about.statuses]),
      choice("Kind", "kind", [["", "Any"], ...about.kinds]),
      choice("Space", "space", [["", "Any but crisis"], ...about.spaces]),
      choice("Author", "author", [["", "Anyone"], ...known]),
      typed("Tags", "tags", "text"),
      typed("From", "since", "date"),
      typed("To", "until", "date"),
      button("Clear filters", () => draw(set(NO_FILTERS))),
    );
  }
  draw();
  entitle();
  const ontoggle = ({ target }) => (asked.filtering = target.open);
  return h("details", { open: asked.filtering, ontoggle }, title, place);
}

function chosenFilters() {
  const given = Object.fromEntries(Object.entries(asked.filters).filter(([, value]) => value));
  if (given.status === "any") given.status = about.statuses;
  if (given.tags) given.tags = given.tags.split(",").map((tag) => tag.trim()).filter(Boolean);
  if (given.since) given.since = startOf(given.since);
  if (given.until) given.until = endOf(given.until);
  return given;
}

/** Gives a summary, and the list. */
async function find(turn) {
  const [query, offset, given] = [asked.query.trim(), asked.offset, chosenFilters()];
  const fields = { ...where(), ...given };
  const list = (rows, total) => [h("ul.rows.card", rows), pager(offset, PAGE, total, turn)];
  if (!query) {
    const page = await call("list", { ...fields, limit: PAGE, offset });
    if (!page.total) return ["", nothing(Object.keys(given).length > 0)];
    if (offset >= page.total) return find(turn, (asked.offset = 0));
    const rows = page.memories.map((memory) => memoryRow(memory));
    return [`${memories(page.total)}, the last stored first`, list(rows, page.total)];
  }
  if (query.match(ID)?.[0] === query) {
    const named = await call("overview/web", { memory_id: query, ...when(), limit: 1 }).catch(
      () => null, // it may be only a long word
    );
    if (named) return ["The memory with that id", h("ul.rows.card", memoryRow(named.memory))];
  }
  const prefix = asked.query === asked.query.trimEnd();
  const { hits, notices } = await call("overview/search", { ...fields, query, prefix, limit: HITS });
  const told = notices.map((notice) => hint(notice));
  if (!hits.length) return ["", [told, nothing(true)]];
  if (offset >= hits.length) return find(turn, (asked.offset = 0));
  const rows = hits.slice(offset, offset + PAGE).map((hit) => memoryRow(hit, ranking(hit)));
  const close = hits.filter(isClose).length;
  if (!close) {
    const nearest = [h("summary", "Show the nearest anyway"), list(rows, hits.length)];
    const none = empty("Nothing is close", "Try other words, fewer filters or all projects.");
    return ["", [told, none, h("details.nearest", { open: offset > 0 }, nearest)]];
  }
  const size = close === HITS ? `The best ${HITS} hits` : count(close, "hit");
  const weak = close < hits.length && `, and ${count(hits.length - close, "weak one")}`;
  return [[size, weak], [told, list(rows, hits.length)]];
}

const isClose = ({ score, signals }) => score >= WEAK || signals.keywords?.value > 0;

function nothing(narrowed) {
  if (narrowed) return empty("Nothing matches", "Try other words, fewer filters or all projects.");
  if (asOf()) return empty("Nothing was stored by then", "Choose a later date, or go back to now.");
  return empty(
    "No memories here yet",
    'Store one with `doxa learn "…"`, bring some in with `doxa import PATH`, or choose another project.',
  );
}

function ranking({ score, signals, conversation }) {
  const felt = Object.entries(signals)
    .map(([name, signal]) => ({ name, label: SIGNALS[name] ?? name, ...signal }))
    .filter(({ effect }) => Math.abs(effect) >= 0.005)
    .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const rest = felt.length > TOLD + 1 ? felt.splice(TOLD) : [];
  const signed = (effect) => `${effect > 0 ? "+" : "−"}${Math.abs(effect).toFixed(2)}`;
  const rows = felt.map(({ name, label, value, effect }) => [
    h("span", { title: name }, label),
    value.toFixed(2),
    [meter(Math.abs(effect / felt[0].effect), effect > 0 ? "accent" : "refuted"), signed(effect)],
  ]);
  if (rest.length) {
    const title = rest.map(({ name }) => name).join(", ");
    const weaker = h("span", { title }, `${rest.length} weaker signals`);
    rows.push([weaker, "", signed(sum(rest.map(({ effect }) => effect)))]);
  }
  return h(
    "details.ranking",
    h("summary", meter(score), `Score ${score.toFixed(2)} · why it ranked`),
    table(["Signal", "Measured", "Effect"], rows),
    !conversation && hint("It is in no conversation, so it stands in for the turns around it."),
  );
}
