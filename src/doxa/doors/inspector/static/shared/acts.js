// What a person can do, through `decide`. Each act gives an outcome, or null if it is called off.
// A memory comes with `seen`: the version of it, or of its case, that the page shows.

import { call } from "./api.js";
import { clearTypedWords } from "./asked.js";
import { checkPreview, checkUnchanged } from "./decisions.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { count, memories } from "./format.js";
import { badge, briefRow, listOfIds, reason, topic, words } from "./memories.js";
import { address } from "./router.js";
import { about } from "./scope.js";
import { field, hint, pagedList, problem, select } from "./widgets.js";

const quoted = (memory) => h("blockquote.text", words(memory, 400));
const text = (more) => h("input", { type: "text", ...more });
const names = (input) => input.value.split(",").map((name) => name.trim()).filter(Boolean);
const get = (memory_id) => call("get", { memory_id });
const APPROVERS = "Members who agreed, with commas between";

/** The outcome of a call that gave a revision. */
async function revised(title, { id, affected, notices, undo: revision }) {
  const undo = revision && (async () => revised("Undone.", await call("undo", { revision })));
  return { title, changed: [await get(id), ...affected], notices, undo };
}

/** The outcome of a call that stored a memory. */
function learned(title, memory) {
  const { related = [], affected = [], notices } = memory;
  const changed = new Map([memory, ...related, ...affected].map((each) => [each.id, each]));
  return { title, changed: [...changed.values()], notices };
}

/** The outcome of a forget. It quotes nothing that was erased. */
async function erased({ ids, doubted, scrub_pending }) {
  clearTypedWords();
  const doubt = doubted.length ? ` ${memories(doubted.length)} came into doubt.` : "";
  const scrub = "Another reader holds the logs, so a later call will finish scrubbing them.";
  return {
    title: `Erased ${memories(ids.length)}.${doubt}`,
    changed: await Promise.all(doubted.slice(0, 30).map(get)),
    notices: scrub_pending ? [scrub] : [],
  };
}

const send = (verb, { id, seen }, fields) => call(verb, { memory_id: id, seen, ...fields });
const revise = async (verb, memory, done, fields) => revised(done, await send(verb, memory, fields));

/** Calls a verb that takes no `seen`. */
async function checked(verb, memory, fields) {
  await checkUnchanged(memory);
  return call(verb, { memory_id: memory.id, ...fields });
}

/** Asks before a revision, and shows what a dry run would change. `more` follows that, and lists
 * further changes unless the memory is `alone`. */
async function previewed(name, memory, options) {
  const { done, more, alone = true, fields = () => ({}), ...question } = options;
  const foresee = () => send(name, memory, { dry_run: true });
  const effects = (revision) => revision.affected.map(({ id, status }) => [id, status]);
  const { status, affected, notices } = await foresee();
  const body = [
    quoted(memory),
    h("p", "It will be ", badge(status)),
    affected.length
      ? [h("h3", `${memories(affected.length)} will change`), pagedList(affected, 6, briefRow)]
      : alone && hint("Nothing else will change."),
    notices.map((notice) => h("p.hint", reason(notice))),
    more,
  ];
  async function act() {
    checkPreview(effects({ affected }), effects(await foresee()));
    return revise(name, memory, done, fields());
  }
  return ask({ ...question, body, act });
}

export const confirm = (memory) => revise("confirm", memory, "Confirmed.");
export const adopt = async (memory) => learned("Adopted.", await checked("adopt", memory));
export const accept = async (memory) =>
  learned("Accepted.", await checked("quarantine/accept", memory));
export const keep = (memory, rival) => revise("settle", memory, "Settled.", { rival: rival?.id });

export async function keepBoth(memory, rival) {
  const outcome = await revise("settle", memory, "Both are kept.", { rival: rival.id, both: true });
  const listed = outcome.changed.some(({ id }) => id === rival.id); // not if it has other rivals
  return listed ? outcome : { ...outcome, changed: [...outcome.changed, await get(rival.id)] };
}

export const keepOverAll = (memory) =>
  previewed("settle", memory, { title: "Keep this one?", verb: "Keep", done: "Settled." });

export const split = (repeat) =>
  previewed("restore", repeat, {
    title: "Make this repeat a memory of its own?",
    verb: "Split off",
    done: "Split off.",
  });

/** A repeat falls and stands with its original. Lifting a refutation only undoes it, so is not asked. */
export async function restore(shown) {
  const memory = shown.reinforces ? { ...(await get(shown.reinforces)), seen: shown.seen } : shown;
  if (memory.status === "refuted") return revise("restore", memory, "Restored.");
  const more = memory.successor && [h("h3", "What replaced it"), listOfIds([memory.successor])];
  const question = { title: "Restore this memory?", verb: "Restore", done: "Restored.", more };
  return previewed("restore", memory, question);
}

export async function refute(memory) {
  const original = memory.reinforces ?? memory.id;
  const { reinforcements } = await call("why", { memory_id: original });
  const [why, repeats] = [text(), reinforcements.filter(({ id }) => id !== memory.id)];
  return previewed("refute", memory, {
    title: "Refute this memory?",
    more: [
      memory.reinforces && hint("It repeats another memory, and the two are refuted together."),
      repeats.length > 0 && [
        h("h3", "These repeats fall with it"),
        pagedList(repeats, 3, (each) => briefRow({ ...each, status: "refuted" })),
      ],
      field("Reason (optional)", why),
      hint("Restoring it brings back all that fell with it."),
    ],
    verb: "Refute",
    danger: true,
    done: "Refuted.",
    alone: !repeats.length,
    fields: () => ({ reason: why.value.trim() || null }),
  });
}

/**
 * The outcome of a new wording, whose own page is shown next unless it is to `stay`.
 * If it replaced the old one and nothing else, the old one can take its place again.
 */
async function reworded(title, old, result, stay) {
  const show = ({ id }) => stay || history.pushState(null, "", address("memory", id));
  show(result);
  const outcome = learned(title, result);
  const [replaced, ...others] = result.related;
  const simple = replaced?.id === (old.reinforces ?? old.id) && replaced.status === "superseded";
  if (!simple || others.length || result.reinforcement) return outcome;
  const { version: seen } = await call("overview/web", { memory_id: replaced.id, limit: 1 });
  async function undo() {
    const undone = await revise("settle", { id: replaced.id, seen }, "Undone.");
    show(replaced);
    return { ...undone, undo: null };
  }
  return { ...outcome, undo };
}

export async function correct(memory, { stay = false } = {}) {
  await checkUnchanged(memory);
  const wording = h("textarea", { rows: 5, required: true });
  wording.value = memory.text;
  async function act() {
    const result = await checked("correct", memory, { text: wording.value });
    return reworded("Corrected.", memory, result, stay);
  }
  return ask({
    title: "Correct this memory",
    body: [
      topic(memory),
      field("What is true", wording),
      hint("The old wording goes into history, and what rests on it comes into doubt."),
    ],
    verb: "Save correction",
    act,
  });
}

export async function amend(memory) {
  await checkUnchanged(memory);
  const [old, wording] = [h("textarea", { rows: 2, required: true }), h("textarea", { rows: 2 })];
  old.value = memory.outdated[0]?.text ?? "";
  async function act() {
    const result = await checked("amend", memory, { old: old.value, new: wording.value });
    return reworded("Amended.", memory, result, false);
  }
  return ask({
    title: "Amend one claim",
    body: [
      quoted(memory),
      field("The words that no longer hold", old),
      field("What takes their place (empty to remove them)", wording),
      hint("The rest carries over, with its premises, labels, date and expiry."),
    ],
    verb: "Save amendment",
    act,
  });
}

export async function promote(memory) {
  await checkUnchanged(memory);
  const [to, why] = [select(about.spaces.filter((space) => space !== memory.space)), text()];
  async function act() {
    const copy = await checked("promote", memory, { to: to.value, reason: why.value.trim() || null });
    return learned(`Copied to the ${to.value} space.`, copy);
  }
  return ask({
    title: "Promote this memory",
    body: [
      quoted(memory),
      field("To the space", to),
      field("Reason (optional)", why),
      hint("A copy goes there, for all who read that space. The two are separate from then on."),
    ],
    verb: "Promote",
    act,
  });
}

const losses = ({ ids, doubted }) => [ids, doubted];

/** What a forget would take, bring into doubt, and leave behind. */
function foreseen({ ids, doubted, copies, reasons, refusal }, alreadyShown = null) {
  const others = ids.filter((id) => id !== alreadyShown);
  const asides = copies.filter(({ place }) => place === "reason" || place === "request");
  const held = copies.filter((copy) => !asides.includes(copy)).map(({ id }) => id);
  const part = (list, title) => list.length > 0 && [h("h3", title), listOfIds(list)];
  return [
    part(others, `${memories(others.length)} will be erased${alreadyShown ? " with it" : ""}`),
    reasons.length > 0 && hint(`${count(reasons.length, "reason")} will be erased too.`),
    part(doubted, `${memories(doubted.length)} will come into doubt`) ||
      hint("Nothing rests on it."),
    part(held, `Its words will live on in ${memories(held.length)}`),
    asides.length > 0 &&
      hint(`They stay in ${count(asides.length, "reason or request", "reasons or requests")}.`),
    refusal && problem({ message: refusal }),
  ];
}

/** The words of a reason that the memory has too. Short ones count only as numbers or names. */
function quotedWords(why, { text, heading, attributes }) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const telling = /[\p{L}\p{M}]{4}|\p{N}|\p{Lu}\p{L}|\p{Lo}{2}/u;
  const wordsOf = (whole) => [...segmenter.segment(whole.normalize())].map(({ segment }) => segment);
  const bare = (word) => word.toLowerCase().replace(/['’]s$/, "");
  const held = new Set(wordsOf([text, heading, ...Object.values(attributes)].join(" ")).map(bare));
  return [...new Set(wordsOf(why).filter((word) => telling.test(word) && held.has(bare(word))))];
}

export async function forget(memory) {
  await checkUnchanged(memory);
  const [preview, warning, crisis] = [h("div.stack"), h("div"), memory.space === "crisis"];
  const why = text({ required: crisis, oninput: warn, onchange: crisis && update });
  const members = text({ onchange: update });
  const copies = h("input", { type: "checkbox", onchange: update });
  const fields = () => ({
    memory_id: memory.id,
    reason: why.value.trim() || null,
    approved_by: names(members),
    override: crisis,
    copies: copies.checked,
  });
  const foresee = () => call("forget", { ...fields(), dry_run: true });
  let [looks, shown] = [0];
  async function look() {
    const mine = ++looks;
    const receipt = await foresee();
    if (mine === looks) fill(preview, foreseen((shown = receipt), memory.id));
    return receipt;
  }
  function warn() {
    const kept = quotedWords(why.value, memory).map((word) => `“${word}”`).join(", ");
    const message = `The reason quotes the memory, so ${kept} would not be forgotten.`;
    fill(warning, kept && problem({ message }));
  }
  function update() {
    look().catch((error) => fill(preview, problem(error)));
  }
  async function act() {
    checkPreview(losses(shown), losses(await foresee()));
    return erased(await checked("forget", memory, fields()));
  }
  const copied = (await look()).copies.length > 0;
  return ask({
    title: "Forget this memory for good?",
    body: [
      quoted(memory),
      preview,
      copied && h("label.check", copies, "Erase the copies too"),
      (memory.space === "community" || copied) && field(approversLabel(memory), members),
      field(crisis ? "Reason for overriding the crisis space" : "Reason (optional)", why),
      hint("The reason is kept after the memory is gone."),
      warning,
    ],
    verb: "Forget",
    final: true,
    act,
  });
}

function approversLabel({ space }) {
  return space === "community" ? APPROVERS : "Members who agreed, if a copy is the community's";
}

export async function rejectQuarantined(memory) {
  await checkUnchanged(memory);
  return ask({
    title: "Reject and forget this?",
    body: quoted(memory),
    verb: "Reject",
    final: true,
    act: async () => erased(await checked("quarantine/reject", memory)),
  });
}

/** What a request asks for, as a verb. */
export const wish = ({ verb }) => verb.split(".").at(-1).replaceAll("_", " ");

export async function approve(request) {
  const request_id = request.id;
  const foresee = async () => (await call("approvals/preview", { request_id })).forgotten;
  const [forgotten, members] = [await foresee(), text()];
  async function act() {
    if (forgotten) checkPreview(losses(forgotten), losses(await foresee()));
    const { result } = await call("approvals/approve", { request_id, approved_by: names(members) });
    const title = `Approved ${request.agent}'s request to ${wish(request)}.`;
    if (forgotten) return erased(result);
    if (result?.dry_run === false) return revised(title, result);
    return result?.text ? learned(title, result) : { title };
  }
  if (!forgotten) return act();
  return ask({
    title: `Let ${request.agent} forget this for good?`,
    body: [foreseen(forgotten), forgotten.spaces.community > 0 && field(APPROVERS, members)],
    verb: "Approve",
    final: true,
    act,
  });
}

export async function reject(request) {
  await call("approvals/reject", { request_id: request.id });
  return { title: `Rejected ${request.agent}'s request to ${wish(request)}. No memory changed.` };
}
