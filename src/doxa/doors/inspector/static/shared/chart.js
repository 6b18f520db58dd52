// The curve of growth. It stretches to any width, so its labels lie outside the drawing.

import { fill, h, svg } from "./dom.js";
import { day, minute, number } from "./format.js";

const TWO_DAYS = 2 * 86_400_000;

export function growthChart(growth) {
  const points = growth.length > 1 ? growth : [growth[0], growth[0]];
  const last = points.at(-1);
  const top = roundUp(last.memories);
  const time = new Date(last.at) - new Date(points[0].at) < TWO_DAYS ? minute : day;
  const reading = h("p.legend");

  function read(point) {
    fill(
      reading,
      h("span.key.memories", `${number(point.memories)} stored`),
      h("span.key.beliefs", `${number(point.beliefs)} of them beliefs`),
      h("span", `by ${time(point.at)}`),
    );
  }
  function onpointermove({ clientX, currentTarget }) {
    const { x, width } = currentTarget.getBoundingClientRect();
    read(points[Math.round(((clientX - x) / width) * (points.length - 1))] ?? last);
  }
  const curve = (series) =>
    points.map((p, at) => `${(at / (points.length - 1)) * 100} ${100 - (p[series] / top) * 100}`);
  const label = `From ${points[0].memories} memories on ${time(points[0].at)} to ${last.memories}`;
  read(last);
  return h(
    "div.chart",
    reading,
    h("div.scale", [top, top / 2, 0].map((value) => h("span", number(value)))),
    svg(
      "svg",
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
        onpointermove,
        onpointerleave: () => read(last),
      },
      svg("path.rule", { d: "M0 0H100M0 50H100M0 100H100" }),
      svg("path.area", { d: `M0 100L${curve("memories").join("L")}V100z` }),
      svg("path.memories", { d: `M${curve("memories").join("L")}` }),
      svg("path.beliefs", { d: `M${curve("beliefs").join("L")}` }),
    ),
    h("div.span", h("span", time(points[0].at)), h("span", time(last.at))),
  );
}

/** To a round number whose half is round too. */
function roundUp(value) {
  const step = 2 * 10 ** Math.max(Math.floor(Math.log10(value / 3)), 0);
  return Math.ceil(value / step) * step;
}
