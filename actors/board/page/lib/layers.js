// Lays out what waits for what: each node a step beyond all that it comes after, and beside them.

/** Nodes are {id, after}. Gives each a {step, lane}, and the edges that no other edge implies. */
export function layers(nodes) {
  const byId = new Map(nodes.map((each) => [each.id, each]));
  const steps = new Map();
  const ancestors = new Map();
  const parents = new Map();
  function visit(id) {
    if (steps.has(id)) return;
    steps.set(id, 0); // which also ends a circle
    const own = byId.get(id).after.filter((each) => byId.has(each));
    own.forEach(visit);
    const distant = new Set();
    const direct = own
      .sort((one, other) => steps.get(other) - steps.get(one))
      .filter((each) => {
        if (distant.has(each)) return false;
        ancestors.get(each)?.forEach((further) => distant.add(further));
        return true;
      });
    parents.set(id, direct);
    ancestors.set(id, new Set([...distant, ...own]));
    steps.set(id, own.length ? steps.get(own[0]) + 1 : 0);
  }
  nodes.forEach((each) => visit(each.id));

  const places = new Map();
  const leaders = new Set([...parents.values()].flat());
  const wish = ({ id }) => Math.min(...parents.get(id).map((each) => places.get(each)?.lane ?? 0));
  const rows = [...Map.groupBy(nodes, ({ id }) => steps.get(id))].sort(([a], [b]) => a - b);
  for (const [step, members] of rows) {
    // What leads nowhere goes last, out of the edges' way.
    const wishes = members.map((each) => [each.id, step ? wish(each) : 0, !leaders.has(each.id)]);
    let free = 0;
    for (const [id, lane] of wishes.sort((a, b) => a[1] - b[1] || a[2] - b[2])) {
      places.set(id, { step, lane: (free = Math.max(free, lane)) });
      free++;
    }
  }
  const extent = (name) => Math.max(...[...places.values()].map((each) => each[name])) + 1;
  const edges = [...parents].flatMap(([to, own]) => own.map((from) => [from, to]));
  return { places, edges, steps: extent("step"), lanes: extent("lane") };
}
