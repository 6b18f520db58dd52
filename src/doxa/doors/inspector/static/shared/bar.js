// The bar above every page: where to go, which project, which time, and light or dark.

import { call } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { day, minute, number, sum } from "./format.js";
import { dismiss } from "./report.js";
import { address, refresh } from "./router.js";
import { about, asOf, changeScope, scope, where } from "./scope.js";
import { button, field, select } from "./widgets.js";

const THEME = "doxa.theme";
const waiting = h("span.count");
const links = {
  search: ["Search"],
  inbox: ["Inbox", waiting],
  sessions: ["Sessions"],
  overview: ["Overview"],
};
const nav = h(
  "nav",
  { "aria-label": "Main" },
  Object.entries(links).map(([page, label]) => h("a", { href: address(page) }, label)),
);
const projects = h("div.project");
const dayInput = h("input", { type: "date", max: "9999-12-31", onchange: travel });
const timeInput = h("input", { type: "time", "aria-label": "Time of day", onchange: travel });
let listed, updates = 0;

export function drawBar() {
  [dayInput.value, timeInput.value] = [scope.day, scope.time];
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
  const who = [about.persona, about.caller !== "operator" && ` · as ${about.caller}`];
  const half = svg("path", { d: "M8 2a6 6 0 0 1 0 12z" });
  const icon = svg("svg", { viewBox: "0 0 16 16" }, svg("circle", { cx: 8, cy: 8, r: 6 }), half);
  fill(
    document.getElementById("bar"),
    h("div.brand", h("img", { src: "/icon.svg", alt: "" }), h("b", "Doxa"), h("span", who)),
    nav,
    h("div.scope", projects, h("div.time", field("As of", dayInput), timeInput)),
    button(icon, switchTheme, "theme", { "aria-label": "Switch between light and dark" }),
  );
}

export async function updateBar(page) {
  for (const link of nav.children) link.ariaCurrent = link.hash === address(page) ? "page" : null;
  showTime();
  const update = ++updates;
  const reads = Promise.all([call("overview/projects"), inboxCounts()]);
  const [held, counts] = await reads.catch(() => []); // the page itself says what is wrong
  if (update !== updates || !held) return;
  const total = sum(Object.values(counts));
  fill(waiting, total > 0 && number(total));
  showProjects(held.projects);
}

/** A request's arguments are erased once it is decided, so the past has none. */
export async function inboxCounts() {
  const [{ counts }, requests] = await Promise.all([
    call("overview/inbox", { ...where(), limit: 1 }),
    asOf() ? { total: 0 } : call("approvals/list", { limit: 1 }),
  ]);
  return { ...counts, approvals: requests.total };
}

function showProjects(held) {
  const names = [...new Set([...held, about.project, scope.project])].filter(Boolean).sort();
  if (listed === (listed = JSON.stringify(names))) return;
  const choices = [["all", "All projects"], [":", "Global only"], ...names.map((n) => [`:${n}`, n])];
  const chosen = scope.all_projects ? "all" : `:${scope.project ?? ""}`;
  function choose(value) {
    const all_projects = value === "all";
    changeScope({ all_projects, project: all_projects ? null : value.slice(1) || null });
    const sessions = address("sessions"); // the chosen one is the old project's
    if (location.hash.startsWith(sessions)) history.replaceState(null, "", sessions);
    refresh();
  }
  fill(projects, field("Project", select(choices, chosen, choose)));
}

function travel() {
  if (dayInput.value && dayInput.value < "1970") return; // its year is still being typed
  changeScope({ day: dayInput.value, time: timeInput.value });
  dismiss(); // the past is read only, so it offers no undo
  refresh();
}

function showTime() {
  const then = asOf();
  timeInput.hidden = !then;
  function back() {
    dayInput.value = timeInput.value = "";
    travel();
  }
  fill(
    document.getElementById("past"),
    then && [
      h("span", "What was believed on ", h("b", (scope.time ? minute : day)(then)), ". Read only."),
      button("Back to now", back),
    ],
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, style.colorScheme);
}
