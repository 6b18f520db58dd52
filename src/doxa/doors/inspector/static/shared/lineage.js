// Sessions in rows, the latest first, each joined to its parent in lanes like a commit graph.

import { svg } from "./dom.js";

export const ROW = 58;
const LANE = 14;

export function lineage(sessions) {
  const rows = new Map(sessions.map(({ id }, row) => [id, row]));
  const awaited = []; // for each lane, the session that it leads to
  const lanes = sessions.map(({ id, parent }) => {
    const lane = [awaited.indexOf(id), awaited.indexOf(null), awaited.length].find((at) => at >= 0);
    awaited.forEach((each, at) => each === id && (awaited[at] = null));
    awaited[lane] = rows.has(parent) ? parent : null;
    return lane;
  });
  const x = (row) => LANE + lanes[row] * LANE;
  const y = (row) => (row + 0.5) * ROW;

  function line({ parent }, row) {
    const start = `M${x(row)} ${y(row)}`;
    if (!rows.has(parent)) return parent && svg("path.beyond", { d: `${start}v${ROW / 2.2}` });
    const end = rows.get(parent);
    const [turn, bend] = [y(end) - ROW / 2, y(end) - ROW / 5];
    return svg("path", { d: `${start}V${turn}Q${x(row)} ${bend} ${x(end)} ${y(end)}` });
  }
  const size = { width: (awaited.length + 1) * LANE, height: sessions.length * ROW };
  return svg(
    "svg.lanes",
    { ...size, role: "img", "aria-label": "Each session, joined to its parent" },
    sessions.map(line),
    sessions.map((_, row) => svg("circle", { cx: x(row), cy: y(row), r: 4.5 })),
  );
}
