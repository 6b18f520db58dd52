// What a person can do. Each act gives what to tell them, or null if they called it off.

import { call } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { count, memories } from "./format.js";
import { briefRow, listOfIds, words } from "./memories.js";
import { address } from "./router.js";
import { about } from "./scope.js";
import { field, hint, pagedList, problem, select, toast } from "./widgets.js";

let acting = false;

/** Runs one act at a time, tells how it went, and if anything changed, waits for `then`. */
export async function perform(act, then) {
  if (acting) return;
  acting = true;
  try {
    const told = await act();
    if (told) {
      toast(told);
      await then();
    }
  } catch (error) {
    toast(error.message);
  } finally {
    acting = false;
  }
}

const quoted = (memory) => h("blockquote.text", words(memory, 400));
const text = (more) => h("input", { type: "text", ...more });
const names = (input) => input.value.split(",").map((name) => name.trim()).filter(Boolean);
const APPROVERS = "Members who agreed, with commas between";

function report(done, { affected = [], notices = [] }) {
  const others = affected.length ? `${memories(affected.length)} changed with it.` : "";
  return [done, others, ...notices].filter(Boolean).join(" ");
}

async function revise(verb, memory, done, fields = {}) {
  return report(done, await call(verb, { memory_id: memory.id, ...fields }));
}

export const confirm = (memory) => revise("confirm", memory, "Confirmed.");
export const restore = (memory) =>
  revise("restore", memory, memory.reinforces ? "Split off." : "Restored.");
export const adopt = (memory) => revise("adopt", memory, "Adopted.");
export const accept = (memory) => revise("quarantine/accept", memory, "Accepted.");
export const keep = (memory, rival) => revise("settle", memory, "Settled.", { rival: rival?.id });
export const keepBoth = (memory, rival) =>
  revise("settle", memory, "Both are kept.", { rival: rival.id, both: true });

export async function refute(memory) {
  const { affected, notices } = await call("refute", { memory_id: memory.id, dry_run: true });
  const why = text();
  return ask({
    title: "Refute this memory?",
    body: [
      quoted(memory),
      affected.length
        ? [h("h3", `${memories(affected.length)} will change`), pagedList(affected, 6, briefRow)]
        : hint("Nothing else will change."),
      notices.map((notice) => hint(notice)),
      field("Reason (optional)", why),
      hint("Restoring it brings back all that fell with it."),
    ],
    verb: "Refute",
    danger: true,
    act: () => revise("refute", memory, "Refuted.", { reason: why.value.trim() || null }),
  });
}

/** Goes on to the correction's own page, unless it is to `stay`. */
export function correct(memory, { stay = false } = {}) {
  const wording = h("textarea", { rows: 5, required: true });
  wording.value = memory.text;
  async function act() {
    const learned = await call("correct", { memory_id: memory.id, text: wording.value });
    if (!stay) history.pushState(null, "", address("memory", learned.id));
    return report("Corrected.", learned);
  }
  return ask({
    title: "Correct this memory",
    body: [
      field("What is true", wording),
      hint("The old wording goes into history, and what rests on it comes into doubt."),
    ],
    verb: "Save correction",
    act,
  });
}

export function amend(memory) {
  const [old, wording] = [h("textarea", { rows: 2, required: true }), h("textarea", { rows: 2 })];
  old.value = memory.outdated[0]?.text ?? "";
  async function act() {
    const fields = { memory_id: memory.id, old: old.value, new: wording.value };
    const learned = await call("amend", fields);
    history.pushState(null, "", address("memory", learned.id));
    return report("Amended.", learned);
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

export function promote(memory) {
  const [to, why] = [select(about.spaces.filter((space) => space !== memory.space)), text()];
  return ask({
    title: "Promote this memory",
    body: [
      quoted(memory),
      field("To the space", to),
      field("Reason (optional)", why),
      hint("A copy goes there, for all who read that space. The two are separate from then on."),
    ],
    verb: "Promote",
    act: () =>
      revise("promote", memory, `Copied to the ${to.value} space.`, {
        to: to.value,
        reason: why.value.trim() || null,
      }),
  });
}

/** What a forget would take, bring into doubt, and leave behind. */
function foreseen({ ids, doubted, copies, reasons, refusal }, alreadyShown = null) {
  const erased = ids.filter((id) => id !== alreadyShown);
  const asides = copies.filter(({ place }) => place === "reason" || place === "request");
  const held = copies.filter((copy) => !asides.includes(copy)).map(({ id }) => id);
  const part = (list, title) => list.length > 0 && [h("h3", title), listOfIds(list)];
  return [
    part(erased, `${memories(erased.length)} will be erased${alreadyShown ? " with it" : ""}`),
    reasons.length > 0 && hint(`${count(reasons.length, "reason")} will be erased too.`),
    part(doubted, `${memories(doubted.length)} will come into doubt`) ||
      hint("Nothing rests on it."),
    part(held, `Its words will live on in ${memories(held.length)}`),
    asides.length > 0 &&
      hint(`They stay in ${count(asides.length, "reason or request", "reasons or requests")}.`),
    refusal && problem({ message: refusal }),
  ];
}

function erasedReport({ ids, doubted, scrub_pending }) {
  return [
    `Erased ${memories(ids.length)}.`,
    doubted.length > 0 && ` ${memories(doubted.length)} came into doubt.`,
    scrub_pending && " Another reader holds the logs, so a later call will finish scrubbing them.",
  ];
}

export async function forget(memory) {
  const [preview, crisis] = [h("div.stack"), memory.space === "crisis"];
  const why = text({ required: crisis, onchange: crisis && update });
  const members = text({ onchange: update });
  const copies = h("input", { type: "checkbox", onchange: update });
  const fields = () => ({
    memory_id: memory.id,
    reason: why.value.trim() || null,
    approved_by: names(members),
    override: crisis,
    copies: copies.checked,
  });
  let looks = 0;
  async function look() {
    const mine = ++looks;
    const receipt = await call("forget", { ...fields(), dry_run: true });
    if (mine === looks) fill(preview, foreseen(receipt, memory.id));
    return receipt;
  }
  function update() {
    look().catch((error) => fill(preview, problem(error)));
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
      hint("This cannot be undone."),
    ],
    verb: "Forget",
    danger: true,
    act: async () => erasedReport(await call("forget", fields())),
  });
}

function approversLabel({ space }) {
  return space === "community" ? APPROVERS : "Members who agreed, if a copy is the community's";
}

export function rejectQuarantined(memory) {
  return ask({
    title: "Reject and forget this?",
    body: [quoted(memory), hint("This cannot be undone.")],
    verb: "Reject",
    danger: true,
    act: async () => erasedReport(await call("quarantine/reject", { memory_id: memory.id })),
  });
}

export async function approve(request) {
  const request_id = request.id;
  const { forgotten } = await call("approvals/preview", { request_id });
  const members = text();
  async function act() {
    await call("approvals/approve", { request_id, approved_by: names(members) });
    return "Approved.";
  }
  if (!forgotten) return act();
  return ask({
    title: `Let ${request.agent} forget this for good?`,
    body: [
      foreseen(forgotten),
      forgotten.spaces.community > 0 && field(APPROVERS, members),
      hint("This cannot be undone."),
    ],
    verb: "Approve",
    danger: true,
    act,
  });
}

export async function reject(request) {
  await call("approvals/reject", { request_id: request.id });
  return "Rejected.";
}
