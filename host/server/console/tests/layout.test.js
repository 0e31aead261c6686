import assert from "node:assert/strict";
import test from "node:test";
import { layOut } from "../public/js/diagram/layout.js";

const SHAPE = { node: { width: 160, height: 70 }, label: { width: 90, height: 40 }, gap: 20 };

const overlap = (one, other) =>
  one.x < other.x + other.width &&
  other.x < one.x + one.width &&
  one.y < other.y + other.height &&
  other.y < one.y + one.height;

test("in any graph without cycles, no boxes or labels overlap, and every edge leads onward", () => {
  let seed = 7;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 300; round++) {
    const ids = Array.from({ length: 1 + below(14) }, (_, index) => String(index));
    const pairs = Array.from({ length: below(24) }, () => [below(ids.length), below(ids.length)]);
    const edges = pairs.filter(([from, to]) => from > to).map(([from, to]) => ({ from: ids[from], to: ids[to] }));
    const downward = round % 2 === 0;
    const layout = layOut(ids, edges, { ...SHAPE, downward });

    const boxes = [...layout.nodes, ...layout.edges.map(({ label }) => label)];
    boxes.forEach((box, index) => {
      assert.ok(box.x >= 0 && box.y >= 0 && box.x + box.width <= layout.width && box.y + box.height <= layout.height);
      assert.ok(!boxes.slice(index + 1).some((other) => overlap(box, other)), `round ${round}`);
    });
    const along = (id) => layout.nodes[id][downward ? "y" : "x"];
    assert.ok(edges.every(({ from, to }) => along(from) < along(to)));
  }
});

test("a chain is drawn straight", () => {
  const edges = ["ab", "bc", "cd"].map(([from, to]) => ({ from, to }));
  const { nodes } = layOut([..."abcd"], edges, { ...SHAPE, downward: false });
  assert.deepEqual(
    nodes.map(({ y }) => y),
    [0, 0, 0, 0],
  );
});
