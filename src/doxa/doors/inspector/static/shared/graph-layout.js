// Where a memory's neighbours go: what it comes from on the left, and the rest on the right.
//
// It is a tree, so no two boxes ever overlap. A crowd is folded into one box that counts it, and
// when it is unfolded its leaves are packed into a grid with a single edge.

export const BOX = { width: 208, height: 72 };
const GAP = { x: 52, y: 12 };
const FRAME = 10; // around a grid
const SMALL = 14; // neighbours: up to this many, nothing is folded
const SHOWN = 5; // of the nearest on each side, until they are unfolded: so it fits its frame
const CHAIN = 3; // an only child is shown up to this depth
const CROWD = 8; // leaves: more than this go in a grid
const LEFT = new Set(
  "premise refined predecessor source question supported original overridden revived".split(" "),
);
const ROW = BOX.height + GAP.y;

/** `unfolded(key)` says whether a crowd is open. Gives boxes, frames, edges and the whole size. */
export function layOut({ memory, neighbours }, unfolded) {
  const children = Map.groupBy(neighbours, ({ via }) => via);
  const drawn = { boxes: [], frames: [], edges: [] };

  function beneath(nodes) {
    const all = [...nodes];
    for (const node of all) all.push(...(children.get(node.id) ?? []));
    return all;
  }

  /** The branches for some siblings. Each has a `node`, a `crowd` or a `grid`, and a height. */
  function branches(siblings, key, depth) {
    const open = neighbours.length <= SMALL || unfolded(key);
    const chain = siblings.length === 1 && depth < CHAIN;
    const most = open || chain ? siblings.length : depth ? 0 : SHOWN;
    const rest = beneath(siblings.slice(most));
    const shown = rest.length === 1 ? siblings : siblings.slice(0, most);
    const leaves = Map.groupBy(shown.filter(({ id }) => !children.has(id)), ({ role }) => role);
    const grids = [...leaves.values()].filter((alike) => alike.length > CROWD);
    const packed = new Set(grids.flat());
    return [
      ...shown.filter((node) => !packed.has(node)).map((node) => branch(node, depth)),
      ...grids.map(grid),
      ...(rest.length > 1 ? [{ crowd: rest, key, height: ROW }] : []),
    ];
  }

  function branch(node, depth) {
    const onward = branches(children.get(node.id) ?? [], node.id, depth + 1);
    return { node, onward, height: Math.max(height(onward), ROW) };
  }

  function place(siblings, parent, side) {
    const x = parent.x + side * (BOX.width + GAP.x);
    let top = parent.y - height(siblings) / 2;
    for (const each of siblings) {
      const box = { ...each, x, y: top + each.height / 2 };
      drawn.edges.push({ from: parent, to: box, side, role: role(each) });
      if (each.grid) pack(box, side);
      else drawn.boxes.push(box);
      if (each.onward) place(each.onward, box, side);
      top += each.height;
    }
  }

  function pack({ grid: nodes, columns, rows, x, y }, side) {
    const width = columns * (BOX.width + GAP.y) - GAP.y + 2 * FRAME;
    const left = side > 0 ? x - BOX.width / 2 : x + BOX.width / 2 - width;
    const height = rows * ROW - GAP.y + 2 * FRAME;
    drawn.frames.push({ x: left + width / 2, y, width, height });
    nodes.forEach((node, at) =>
      drawn.boxes.push({
        node,
        x: left + FRAME + BOX.width / 2 + (at % columns) * (BOX.width + GAP.y),
        y: y + (Math.floor(at / columns) - (rows - 1) / 2) * ROW,
      }),
    );
  }

  const centre = { node: memory, x: 0, y: 0 };
  drawn.boxes.push(centre);
  for (const side of [-1, 1]) {
    const nearest = (children.get(memory.id) ?? []).filter((n) => LEFT.has(n.role) === side < 0);
    place(branches(nearest, `${memory.id} ${side}`, 0), centre, side);
  }
  return { ...drawn, bounds: bounds(drawn) };
}

const height = (branches) => branches.reduce((total, each) => total + each.height, 0);
const role = ({ node, crowd, grid }) => (node ?? (crowd ?? grid)[0]).role;

function grid(nodes) {
  const columns = Math.ceil(Math.sqrt(nodes.length / 4));
  const rows = Math.ceil(nodes.length / columns);
  return { grid: nodes, columns, rows, height: rows * ROW + 2 * FRAME };
}

function bounds({ boxes, frames }) {
  const all = [...boxes.map(({ x, y }) => ({ x, y, ...BOX })), ...frames];
  const margin = 24;
  const left = Math.min(...all.map(({ x, width }) => x - width / 2)) - margin;
  const top = Math.min(...all.map(({ y, height }) => y - height / 2)) - margin;
  const right = Math.max(...all.map(({ x, width }) => x + width / 2)) + margin;
  const bottom = Math.max(...all.map(({ y, height }) => y + height / 2)) + margin;
  return { left, top, width: right - left, height: bottom - top };
}
