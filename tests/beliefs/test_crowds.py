"""Many repeats and many rivals cost no more each than a few."""

import pytest

from doxa import Doxa
from tests.support import FakeEmbedder, FakeStance, ledger_events


@pytest.mark.parametrize("said", ["The API runs on port {}", "The upload limit is {} MB"])
def test_many_agents_who_disagree_make_one_dispute(memory, said):
    for number in range(30):
        memory.as_agent(f"a{number}").learn(said.format(8000 + number))
    [dispute] = memory.disputes()
    assert len(dispute.memories) == 30


@pytest.mark.parametrize("authors", [1, 5])
def test_the_hundredth_repeat_takes_no_more_judging_or_links_than_the_second(authors):
    with Doxa(embedder=FakeEmbedder(), stance=(judge := FakeStance())) as memory:
        for number in range(100):
            memory.as_agent(f"a{number % authors}").learn("The API runs on port 8080")
        links = [len(each.structure.links) for each in ledger_events(memory)[-99:]]
        assert (max(links), judge.calls, memory.memories().total) == (links[0], [], 1)


def test_maintenance_without_models_has_nothing_to_do_the_second_time(plain):
    plain.learn_many([f"Parcel {number} is on shelf {number}" for number in range(20)])
    plain.maintain()
    assert plain.maintain().judged == 0
    plain.learn("Lunch is free")
    assert plain.maintain().judged == 1
