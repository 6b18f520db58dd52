// A memory, as every page shows it.

import { call } from "./api.js";
import { h, svg } from "./dom.js";
import { cut, day } from "./format.js";
import { address } from "./router.js";
import { paged } from "./widgets.js";

const RING = "M6 1.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9";
// Each status has a shape and a word, besides its colour.
const SHAPES = {
  active: "M2 6.5l2.7 2.7L10 3.2",
  staged: "M2 6h.1M6 6h.1M10 6h.1",
  contested: "M2 4.3h8M2 7.7h8M8 1.5l-4 9",
  doubted: "M3.8 4a2.2 2.2 0 1 1 2.2 2.3v1M6 10.2v.1",
  superseded: "M1.5 6h9M7 2.5L10.5 6L7 9.5",
  refuted: "M2.5 2.5l7 7M9.5 2.5l-7 7",
  unsupported: "M6 1.5v9M2.5 7L6 10.5L9.5 7",
  expired: `${RING}M6 3.8V6l1.5 1`,
  forgotten: `${RING}M3 9l6-6`,
  quarantined: "M2 2h8v8H2z",
};
const TOPIC_PARTS = 6; // a memory's own page lists them all
export const ID = /\b([0-9a-z]{13})\b/;

export function badge(status, label = status) {
  const icon = { viewBox: "0 0 12 12", "aria-hidden": "true" };
  return h(`span.badge.${status}`, svg("svg", icon, svg("path", { d: SHAPES[status] })), label);
}

export const idLink = (id) => h("a.id", { href: address("memory", id) }, id);

/** A status's reason, with the ids that Doxa put there as links. */
export function reason(text) {
  const named = (before) => /(?:with|by|on|to|of|repeats|overrides|it:) $/.test(before);
  return text
    ?.split(ID)
    .map((part, at, parts) => (at % 2 && named(parts[at - 1]) ? idLink(part) : part));
}

/** What a memory is about, which its text may not say: its heading and its attributes. */
export function topic({ heading, attributes = {} }) {
  const pairs = Object.entries(attributes).map(([name, value]) => `${name}: ${value}`);
  const all = [heading, ...pairs].filter(Boolean);
  const shown = all.slice(0, TOPIC_PARTS).map((part) => cut(part, 80));
  if (all.length > shown.length) shown.push(`${all.length - shown.length} more`);
  return all.length > 0 && h("span.topic", shown.join(" · "));
}

/** Its topic, its speaker and its text. */
export function words(memory, most = 600) {
  if (memory.status === "forgotten") return h("em", "Its content is erased.");
  const parts = struck(cut(memory.text, most), memory.outdated ?? []);
  return [topic(memory), memory.speaker && h("b", `${memory.speaker}: `), parts];
}

/** The text with its outdated claims struck out. It may be cut short, or be an excerpt. */
function struck(text, claims) {
  const [letters, parts] = [[...text], []];
  let done = 0;
  for (const claim of claims) {
    const expected = letters.slice(0, claim.start).join("").length;
    const shown = text.slice(expected, expected + claim.text.length).replace(/…$/, "");
    const inPlace = shown && claim.text.startsWith(shown);
    const start = inPlace ? expected : text.indexOf(claim.text, done);
    if (start < done) continue;
    const end = start + (inPlace ? shown : claim.text).length;
    parts.push(text.slice(done, start), h("del", { title: "Outdated" }, text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done)];
}

/** Why it stands as it does, and what outdated its claims. */
export function reasons(memory) {
  const all = new Set([memory.reason, ...(memory.outdated ?? []).map((claim) => claim.reason)]);
  return [...all].filter(Boolean).map((each) => h("p.reason", reason(each)));
}

export function details(memory) {
  const parts = [
    memory.kind,
    memory.kind !== "turn" && `by ${memory.author}`,
    day(memory.at),
    memory.project ?? "global",
    memory.space !== "personal" && `${memory.space} space`,
    ...memory.tags.slice(0, 5).map((tag) => `#${tag}`),
  ];
  return h("p.details", parts.filter(Boolean).map((part) => h("span", part)));
}

export function textLink(memory, content = words(memory)) {
  return h("a.text", { href: address("memory", memory.id) }, content);
}

export function memoryRow(memory, ...more) {
  const body = h("div", textLink(memory), details(memory), reasons(memory), more);
  return h("li.memory", badge(memory.status), body);
}

export function briefRow(memory) {
  return h("li.memory.brief", badge(memory.status), textLink(memory, words(memory, 240)));
}

/** Reads only those on the page in view. */
export function listOfIds(ids, size = 6) {
  return paged(ids.length, size, async (offset) => {
    const read = ids.slice(offset, offset + size).map((id) => call("get", { memory_id: id }));
    return h("ul.rows", (await Promise.all(read)).map(briefRow));
  });
}
