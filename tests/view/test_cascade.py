import shutil
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doxa import Doxa, InputError
from doxa.core.enums import Relation
from doxa.view.cascade import State, settle
from doxa.view.graph import Edge, HypotheticalGraph, mark

SIZE = 7
NODE = st.integers(0, SIZE - 1)
STEP = st.one_of(
    st.tuples(st.just("justify"), NODE, st.sets(NODE, min_size=1, max_size=3)),
    st.tuples(st.sampled_from(["refute", "restore"]), NODE, st.none()),
    st.tuples(st.just("supersede"), NODE, NODE),
)
PERSONAS = count()


def naive(justified, refuted, superseded):
    """Every status, from the definitions alone. An empty justification always holds."""
    standing = set()
    for _ in justified:
        standing |= {
            node
            for node, lists in justified.items()
            if node not in refuted and any(premises <= standing for premises in lists)
        }

    def status(node):
        if node in refuted:
            return "refuted"
        if node in superseded:
            return "superseded"
        if node not in standing:
            return "unsupported"
        whole = any(premises <= standing - superseded for premises in justified[node])
        return "active" if whole else "doubted"

    return [status(node) for node in sorted(justified)]


@settings(max_examples=400, deadline=None, database=None)
@given(st.lists(STEP, max_size=30))
@pytest.mark.slow
def test_the_incremental_cascade_equals_a_naive_recomputation(steps):
    edges, states = [], dict.fromkeys(range(SIZE), State())
    for position, (act, node, other) in enumerate(steps, 1):
        made, undone = [], []
        if act == "justify":
            made = [Edge(node, Relation.DEPENDS_ON, each, since=position) for each in other]
        elif act == "refute":
            made = [mark(node, Relation.REFUTED)]
        elif act == "supersede":
            made = [Edge(other, Relation.SUPERSEDES, node)]
        else:
            undone = [e for e in edges if e.target == node and e.relation != "depends_on"]
        edges = [edge for edge in edges if edge not in undone] + made
        states |= settle(HypotheticalGraph(None, edges), made + undone, states.__getitem__)

        lists = {node: {} for node in states}
        for edge in (edge for edge in edges if edge.relation == "depends_on"):
            lists[edge.source].setdefault(edge.since, set()).add(edge.target)
        justified = {node: list(found.values()) or [set()] for node, found in lists.items()}
        fallen = ({e.target for e in edges if e.relation == r} for r in ("refuted", "supersedes"))
        assert [state.status for state in states.values()] == naive(justified, *fallen)


@settings(max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sets(NODE, max_size=2), min_size=SIZE, max_size=SIZE), st.lists(STEP, max_size=15)
)
@pytest.mark.slow
def test_so_do_the_verbs_their_dry_runs_and_a_rebuilt_view(home, premises, steps):
    with Doxa(persona=str(next(PERSONAS))) as memory:
        ids, justified, refuted, superseded = [], {}, set(), set()
        for node, wanted in enumerate(premises):
            justified[node] = [{each for each in wanted if each < node}]
            depends_on = [ids[each] for each in justified[node][0]]
            ids.append(memory.learn(f"Step {node} holds", depends_on=depends_on).id)
        for act, node, other in steps:
            before = naive(justified, refuted, superseded)
            if act == "justify" and node not in refuted | superseded | other:
                memory.learn(f"Step {node} holds", depends_on=[ids[each] for each in other])
                justified[node].append(other)
            elif act == "supersede" and node != other and before[other] in ("active", "doubted"):
                memory.supersede(ids[node], by=ids[other])
                superseded.add(node)
            elif act == "restore" and before[node] == "unsupported":
                with pytest.raises(InputError, match="not refuted itself"):
                    memory.restore(ids[node])
            elif act == "refute" or (act == "restore" and node in refuted):
                foreseen = getattr(memory, act)(ids[node], dry_run=True)
                done = getattr(memory, act)(ids[node])
                refuted = refuted | {node} if act == "refute" else refuted - {node}
                after = naive(justified, refuted, superseded)
                changed = {
                    ids[n]: after[n] for n in justified if after[n] != before[n] and n != node
                }
                for result in (foreseen, done):
                    assert result.status == after[node]
                    assert {each.id: each.status for each in result.affected} == changed
            assert [memory.get(each).status for each in ids] == naive(
                justified, refuted, superseded
            )
        live = [memory.why(each) for each in ids]
        for view in home.glob("personas/*/view"):
            shutil.rmtree(view)
        assert [memory.why(each) for each in ids] == live


class Counting(HypotheticalGraph):
    edges_read = 0

    def _merge(self, *arguments):
        edges = super()._merge(*arguments)
        self.edges_read += 1 + len(edges)
        return edges


@pytest.mark.parametrize("premise", [lambda node: node - 1, lambda node: 0], ids=["chain", "fan"])
@pytest.mark.slow
def test_ten_thousand_dependants_fall_and_rise_with_linear_work(premise):
    work = []
    for size in (5_000, 10_000):
        edges = [Edge(n, Relation.DEPENDS_ON, premise(n), since=n) for n in range(1, size + 1)]
        refutation = [mark(0, Relation.REFUTED)]
        refuted, restored = Counting(None, edges + refutation), Counting(None, edges)
        fallen = settle(refuted, refutation, lambda row: State())
        assert [state.status for state in fallen.values()] == ["refuted"] + ["unsupported"] * size
        assert settle(restored, refutation, fallen.__getitem__) == dict.fromkeys(fallen, State())
        work.append(refuted.edges_read + restored.edges_read)
    assert work[1] < 2.01 * work[0]
