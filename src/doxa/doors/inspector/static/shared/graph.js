// Draws a memory's neighbours, with zoom, dragging, and crowds that unfold.

import { fill, h, svg } from "./dom.js";
import { memories, number } from "./format.js";
import { BOX, layOut } from "./graph-layout.js";
import { badge, words } from "./memories.js";
import { address } from "./router.js";
import { button, hint } from "./widgets.js";

const STEP = 1.3; // of the zoom
const LEGIBLE = 0.78; // it shrinks this far by itself, to fit
const SMALLEST = 0.4; // a drawing that is too tall even for this is scrolled
const LINES = {
  rival: "dispute",
  successor: "succession",
  predecessor: "succession",
  correction: "succession",
  outdated: "succession",
};
const CROSSING = { contradicts: "dispute", supersedes: "succession" };

export function graph(web, signal) {
  const canvas = h("div.canvas");
  const sheet = h("div.sheet", canvas);
  const viewport = h("div.viewport", { tabindex: 0, role: "group", "aria-label": "Graph" }, sheet);
  const everything = button("Unfold all", unfoldAll);
  const unfolded = new Set();
  let [all, scale, layout] = [false, 1];

  function draw() {
    layout = layOut(web, (key) => all || unfolded.has(key));
    const { left, top, width, height } = layout.bounds;
    const at = ({ x, y }, size) => ({
      left: `${x - size.width / 2 - left}px`,
      top: `${y - size.height / 2 - top}px`,
      width: `${size.width}px`,
      height: `${size.height}px`,
    });
    const lines = [...layout.edges.map(edge), ...crossings(web, layout)];
    fill(
      canvas,
      layout.frames.map((frame) => h("div.frame", { style: at(frame, frame) })),
      svg("svg", { width, height, viewBox: [left, top, width, height].join(" ") }, lines),
      layout.boxes.map((box) =>
        box.crowd ? crowd(box, at(box, BOX), unfold) : node(box.node, at(box, BOX), web.memory),
      ),
    );
    const folded = layout.boxes.some((box) => box.crowd);
    everything.hidden = !folded && !all && !unfolded.size;
    fill(everything, folded ? "Unfold all" : "Fold");
  }

  /** Scales it, and puts that point of the layout in the middle. */
  function look(zoomed, { x, y } = middle()) {
    const { left, top, width, height } = layout.bounds;
    scale = Math.min(Math.max(zoomed, SMALLEST), 1.7);
    canvas.style.scale = scale;
    Object.assign(sheet.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    viewport.scrollTo(
      (x - left) * scale - viewport.clientWidth / 2,
      (y - top) * scale - viewport.clientHeight / 2,
    );
  }

  function middle() {
    const [port, drawn] = [viewport, sheet].map((each) => each.getBoundingClientRect());
    return {
      x: (port.x + viewport.clientWidth / 2 - drawn.x) / scale + layout.bounds.left,
      y: (port.y + viewport.clientHeight / 2 - drawn.y) / scale + layout.bounds.top,
    };
  }

  const across = () => (viewport.clientWidth - 2) / layout.bounds.width;
  const home = () => look(Math.min(Math.max(across(), LEGIBLE), 1), { x: 0, y: 0 });

  function fit() {
    const tallest = parseFloat(getComputedStyle(viewport).maxHeight) - 4;
    look(Math.min(across(), tallest / layout.bounds.height, 1));
  }

  function unfold({ key, crowd: [first] }) {
    unfolded.add(key);
    draw();
    look(scale, layout.boxes.find((box) => box.node === first));
    canvas.querySelector(`[data-id="${first.id}"]`).focus({ preventScroll: true });
  }

  function unfoldAll() {
    all = layout.boxes.some((box) => box.crowd);
    unfolded.clear();
    draw();
    home();
  }

  draw();
  draggable(viewport);
  traceable(canvas);
  const shown = new ResizeObserver(() => {
    shown.disconnect();
    home();
  });
  shown.observe(viewport);
  signal.addEventListener("abort", () => shown.disconnect());
  const keys = ["link", "dispute", "succession"].map((look) => h(`span.key.${look}`, look));
  return h(
    "div.graph",
    h(
      "div.tools",
      h("p.legend", h("span", `${number(web.neighbours.length)} linked`), keys),
      everything,
      button("−", () => look(scale / STEP), "plain", { "aria-label": "Zoom out" }),
      button("+", () => look(scale * STEP), "plain", { "aria-label": "Zoom in" }),
      button("Fit", fit),
    ),
    viewport,
    web.omitted > 0 &&
      hint(
        `These are the nearest ${number(web.neighbours.length)}. `,
        `At least ${memories(web.omitted)} lie beyond.`,
      ),
  );
}

function node(memory, style, centre) {
  const own = memory === centre;
  return h(
    own ? "div.node.centre" : "a.node",
    { style, href: !own && address("memory", memory.id), "data-id": memory.id, draggable: "false" },
    h("span.head", h("span.role", own ? "this memory" : memory.role), badge(memory.status)),
    h("span.label", words(memory, 120)),
  );
}

function crowd(box, style, unfold) {
  const statuses = [...Map.groupBy(box.crowd, ({ status }) => status)];
  const tally = statuses.map(([status, each]) => `${number(each.length)} ${status}`).join(", ");
  const label = [h("b", `${number(box.crowd.length)} more`), h("span.label", tally)];
  return button(label, () => unfold(box), "node.crowd", { style });
}

function curve(from, to, side) {
  const [start, end] = [from.x + (side * BOX.width) / 2, to.x - (side * BOX.width) / 2];
  const bend = (start + end) / 2;
  return `M${start} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${end} ${to.y}`;
}

function edge({ from, to, side, role }) {
  const ends = { "data-ends": `${from.node.id} ${to.node?.id}` };
  return svg(`path.${LINES[role] ?? "link"}`, { d: curve(from, to, side), ...ends });
}

/** The links that the tree leaves out. They are faint until one of their ends is pointed at. */
function crossings({ links }, { boxes }) {
  const placed = new Map(boxes.filter((box) => box.node).map((box) => [box.node.id, box]));
  return links.flatMap(({ source, relation, target }) => {
    const [from, to] = [placed.get(source), placed.get(target)];
    if (!from || !to || from.node.via === target || to.node.via === source) return [];
    const outward = from.x < 0 ? -1 : 1;
    const [x, bulge] = [BOX.width / 2, BOX.width / 2 + 30].map((far) => from.x + outward * far);
    const d =
      from.x === to.x
        ? `M${x} ${from.y}C${bulge} ${from.y} ${bulge} ${to.y} ${x} ${to.y}`
        : curve(from, to, Math.sign(to.x - from.x));
    const ends = { "data-ends": `${source} ${target}` };
    return svg(`path.crossing.${CROSSING[relation] ?? "link"}`, { d, ...ends });
  });
}

function traceable(canvas) {
  function trace({ target }) {
    const id = target.closest(".node")?.dataset.id;
    for (const line of canvas.querySelectorAll("[data-ends]")) {
      line.classList.toggle("traced", Boolean(id) && line.dataset.ends.includes(id));
    }
  }
  canvas.addEventListener("pointerover", trace);
  canvas.addEventListener("focusin", trace);
}

function draggable(viewport) {
  viewport.addEventListener("pointerdown", ({ pointerType, pointerId, target }) => {
    if (pointerType === "mouse" && target !== viewport && !target.closest(".node")) {
      viewport.setPointerCapture(pointerId);
    }
  });
  viewport.addEventListener("pointermove", ({ pointerId, movementX, movementY }) => {
    if (viewport.hasPointerCapture(pointerId)) viewport.scrollBy(-movementX, -movementY);
  });
}
