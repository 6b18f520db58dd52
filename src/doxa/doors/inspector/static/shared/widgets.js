// The small parts that several pages use.

import { fill, h } from "./dom.js";
import { number } from "./format.js";

export function empty(title, ...advice) {
  return h("div.empty", h("h2", title), h("p", advice.map(withCode)));
}

/** For Doxa's own messages, in which a command stands between backticks. */
export function withCode(message) {
  if (typeof message !== "string") return message;
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export const problem = (error) => h("p.problem", { role: "alert" }, withCode(error.message));
export const hint = (...text) => h("p.hint", text.map(withCode));
export const field = (label, control) => h("label.field", h("span", label), control);

export function button(label, onclick, look = "plain", more = {}) {
  return h(`button.${look}`, { type: "button", onclick, ...more }, label);
}

/** Each choice is a value, or a value and its label. */
export function select(choices, chosen, onChoice = () => {}) {
  const options = choices
    .map((choice) => (Array.isArray(choice) ? choice : [choice, choice]))
    .map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { onchange: (event) => onChoice(event.target.value) }, options);
}

export function panel(title, ...content) {
  return h("section.panel", { "aria-label": title }, h("h2", title), content);
}

/** Content that comes by itself, so that nothing slow or refused holds up the rest. */
export function later(promise, waiting = "Loading…") {
  const place = h("div", { "aria-busy": "true" }, hint(waiting));
  promise.catch(problem).then((content) => {
    fill(place, content);
    place.ariaBusy = "false";
  });
  return place;
}

export function pager(offset, size, total, go) {
  if (total <= size) return null;
  const end = Math.min(offset + size, total);
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span", `${number(offset + 1)}–${number(end)} of ${number(total)}`),
    button("Previous", () => go(Math.max(offset - size, 0)), "plain", { disabled: !offset }),
    button("Next", () => go(end), "plain", { disabled: end === total }),
  );
}

/** A list that pages in place. `draw(offset)` gives one page, or a promise of it. */
export function paged(total, size, draw) {
  const place = h("div");
  function show(offset) {
    const drawn = draw(offset);
    const put = (content) => {
      const pressed = place.contains(document.activeElement) && document.activeElement.textContent;
      fill(place, content, pager(offset, size, total, show));
      const buttons = [...place.querySelectorAll(".pager button:enabled")];
      if (pressed) (buttons.find((each) => each.textContent === pressed) ?? buttons[0])?.focus();
    };
    if (drawn instanceof Promise) drawn.catch(problem).then(put);
    else put(drawn);
  }
  show(0);
  return place;
}

export function pagedList(items, size, row) {
  const draw = (offset) => h("ul.rows", items.slice(offset, offset + size).map(row));
  return paged(items.length, size, draw);
}

export function meter(share, look = "accent") {
  const width = `${Math.min(Math.max(share, 0), 1) * 100}%`;
  return h(`span.meter.${look}`, { "aria-hidden": "true" }, h("span", { style: { width } }));
}

export function table(heads, rows) {
  const head = h("tr", heads.map((text) => h("th", { scope: "col" }, text)));
  const body = rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))));
  return h("table", h("thead", head), h("tbody", body));
}

export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return h("dl.facts", given.map(([name, value]) => [h("dt", name), h("dd", value)]));
}
