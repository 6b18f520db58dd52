import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doxa import Doxa, Turn
from tests.support import texts

NOW = datetime(2024, 6, 1, 12, tzinfo=UTC)


def chat(at, conversation, *lines):
    return [Turn(*line.split(": ", 1), at=at, conversation=conversation) for line in lines]


def test_meaning_finds_what_shares_no_word(real):
    for text in ("The car needs new tyres", "Invoices go out monthly", "Lunch is at noon"):
        real.learn(text)
    assert texts(real.recall("vehicle maintenance"))[0] == "The car needs new tyres"


def test_a_query_may_name_a_date_when_the_store_is_empty(plain):
    assert plain.recall("Who fired the kiln last March, or yesterday?") == []


def test_an_unrelated_query_scores_low_though_something_leads(real):
    real.learn("The API runs on port 8080")
    assert real.recall("which port?")[0].score > 0.5
    assert real.recall("recipe for plum jam")[0].score < 0.2


def test_an_answer_is_found_through_its_question(real):
    real.ingest(
        chat(
            NOW,
            "c",
            "Ana: Good morning!",
            "Bo: Morning. What did you name the new puppy?",
            "Ana: We went with Biscuit in the end, the children insisted.",
            "Bo: Sweet.",
        )
        + chat(NOW, "d", "Ana: We went with blue in the end, the painters insisted.", "Bo: Good.")
    )
    assert any("Biscuit" in text for text in texts(real.recall("What is Ana's puppy named?", 2)))


def test_an_answer_is_found_through_its_question_across_short_messages(plain):
    asked = "Bo: what did you call the puppy?", "Bo: the brown one", "Bo: so cute"
    plain.ingest(chat(NOW, "c", *asked, "Ana: oh", "Ana: haha", "Ana: ok so", "Ana: Biscuit!"))
    [hit] = (h for h in plain.recall("puppy", 7, explain=True) if h.text == "Biscuit!")
    assert hit.signals["question_keywords"].value > 0


@pytest.mark.parametrize("batch", [1, 3, 100])
def test_a_run_ends_at_another_speaker_a_long_turn_or_its_eighth_turn(plain, batch):
    long = " ".join(f"word{number}" for number in range(30))
    lines = ["Ana: hi", "Ana: so", "Bo: yes", f"Bo: {long}", *["Bo: and"] * 10, "Ana: bye"]
    turns = [turn for line in lines for name in "cd" for turn in chat(NOW, name, line)]
    turns = [replace(turn, ref=str(number)) for number, turn in enumerate(turns)]
    for start in range(0, len(turns), batch):
        plain.ingest(turns[start : start + batch])
        links = plain._context.read(lambda view: view.index.sittings.links)
    runs = [0, 0, 4, 4, *[8] * 8, 24, 24, 28]
    assert links.run.tolist() == [run + side for run in runs for side in (0, 1)]
    assert links.run_before[[0, 4, 8, 24, 28]].tolist() == [-1, 0, 4, 8, 24]
    assert links.run_after[[0, 4, 8, 24, 28]].tolist() == [4, 8, 24, 28, -1]


def test_turns_are_not_neighbours_across_conversations_projects_or_a_long_silence(plain):
    plain.ingest(chat(NOW, "c", "Ana: How is the pump?"), project="a")
    plain.ingest(chat(NOW, "other", "Bo: In another conversation"), project="a")
    plain.ingest(chat(NOW, "c", "Bo: In another project"), project="b")
    plain.ingest(chat(NOW, "c", "Bo: Still leaking"), project="a")
    plain.ingest(chat(NOW + timedelta(days=2), "c", "Bo: Days later"), project="a")
    assert set(texts(plain.recall("pump", all_projects=True))) == {
        "How is the pump?",
        "Still leaking",
    }


def test_the_speaker_whom_the_query_names_comes_first(plain):
    for number, line in enumerate(["Ana: I grow plums, Bo", "Bo: I grow pears, Ana"]):
        plain.ingest(chat(NOW, str(number), line))
    for name in ("Ana", "Bo"):
        assert plain.recall(f"What does {name} grow?")[0].speaker == name


def test_a_stated_fact_is_not_buried_by_chatter_about_it(real):
    lines = ["Ana: Is the API up?", "Bo: Which port do you mean?", "Ana: The API port, I forget it"]
    real.ingest(chat(NOW, "c", *lines * 4))
    real.learn("The API runs on port 8080", at=NOW)
    assert texts(real.recall("Which port does the API use?"))[0] == "The API runs on port 8080"


@pytest.mark.parametrize("fixture", ["plain", "real"])
@pytest.mark.parametrize("query", ["What failed on 29 February 2024?", "2024-02-29"])
def test_yesterday_in_a_text_is_the_day_before_it_was_written(request, fixture, query):
    memory = request.getfixturevalue(fixture)
    for at in ("2024-01-10", "2024-03-01", "2024-04-20"):
        memory.learn("Pump failed yesterday", at=at)
    memory.learn("The fan failed on 9 February 2024", at="2024-05-01")
    assert f"{memory.recall(query)[0].at:%F}" == "2024-03-01"


@pytest.mark.parametrize("server", ["UTC0", "PST8", "LINT-14"])
def test_yesterday_in_a_query_is_the_callers_on_any_server(plain, local_zone, server):
    local_zone(server)
    plain.learn("Deployed the alpha build", at="2024-02-29T14:00Z")
    plain.learn("Deployed the bravo build", at="2024-03-01T14:00Z")  # 23:00 on the 1st, in Tokyo
    plain.learn("Deployed the delta build", at="2024-03-01T15:10Z")
    tokyo = plain.recall("What was deployed yesterday?", now="2024-03-02T00:20+09:00")
    london = plain.recall("What was deployed yesterday?", now="2024-03-01T15:20Z")
    assert (tokyo[0].text, london[0].text) == (
        "Deployed the bravo build",
        "Deployed the alpha build",
    )


def test_a_long_turn_is_one_hit_that_shows_its_best_passage(real):
    filler = "We went over the quarterly schedule and nothing stood out. " * 200
    text = filler + "The spare key to the boathouse is under the anchor. " + filler
    [long] = real.ingest([Turn("Ana", text), Turn("Bo", "Thanks")]).ids[:1]
    hits = real.recall("Where is the boathouse key?")
    assert [hit.id for hit in hits].count(long) == 1
    assert (hits[0].truncated, "under the anchor" in hits[0].text) == (True, True)
    assert len(hits[0].text) <= real.settings.hit_size
    assert real.get(long).text == text


def test_hits_shrink_to_the_budget_before_any_is_dropped(plain):
    for number in range(10):
        plain.learn(f"{'Lorem ipsum dolor. ' * 20}Beacon {number} is lit. {'Sit amet. ' * 20}")
    roomy, tight = plain.recall("beacon", budget=1500), plain.recall("beacon", budget=350)
    assert (len(roomy), roomy.omitted, len(tight), tight.omitted) == (10, 0, 3, 7)
    assert len("".join(texts(roomy))) <= 1500
    assert len("".join(texts(tight))) <= 350
    assert all("Beacon" in hit.text for hit in [*roomy, *tight])


@pytest.mark.parametrize(
    "filters",
    [
        {"kind": "rule"},
        {"kind": ["rule", "axiom"]},
        {"tags": ["ops", "night"]},
        {"attributes": {"team": "web"}},
        {"author": "scout"},
        {"space": "community"},
        {"until": "2020-05-05"},
        {"since": "2020-05-05", "until": "2021-01-01"},
    ],
)
@pytest.mark.slow
def test_a_filter_applies_before_the_cut(memory, filters):
    labels = {"tags": ["ops"], "attributes": {"team": "data"}}
    wanted = memory.as_agent("scout").learn(
        "Somewhere far down a long list of other matters there is also a pump",
        kind="rule",
        tags=["ops", "night"],
        attributes={"team": "web"},
        space="community",
        at="2020-05-05T18:00",
    )
    memory.ingest([Turn("Ana", f"pump pump {number}", **labels) for number in range(2500)])
    assert wanted.id not in [hit.id for hit in memory.recall("pump")]
    assert [hit.id for hit in memory.recall("pump", 3, **filters)] == [wanted.id]


@pytest.mark.parametrize(("days", "expected"), [(-5, 1), (7, 1), (90, 0.6065), (1000, 0.3)])
def test_freshness_follows_its_curve(plain, days, expected):
    plain.learn("The pump is new", at=NOW - timedelta(days=days))
    assert plain.recall("pump", now=NOW, explain=True)[0].signals["freshness"].value == expected


def test_freshness_and_trust_order_equals_and_never_outweigh_relevance(memory):
    old = NOW - timedelta(days=900)
    fresh = memory.learn("Dock 1 is closed", at=NOW)
    memory.learn("Dock 2 is closed", at=old)
    memory.as_agent("scout").learn("Dock 4 is closed", at=old)
    hits = memory.recall("closed", now=NOW, explain=True)
    assert hits[0].id == fresh.id
    assert [hit.signals["trust"].value for hit in hits] == [0.9, 0.9, 0.6]
    assert texts(memory.recall("Is dock 4 closed?", 1, now=NOW)) == ["Dock 4 is closed"]


def test_one_run_of_short_messages_does_not_fill_the_hits(plain):
    for name, words in (("c", ("leaks", "hums")), ("d", ("rattles", "drips"))):
        plain.ingest(chat(NOW, name, *(f"Ana: the pump {word}" for word in words)))
    assert {hit.conversation for hit in plain.recall("pump", 2)} == {"c", "d"}


def test_repeats_give_way_to_something_different(english):
    def first_three(balance):
        with Doxa(settings={"mmr_lambda": balance}) as memory:
            return texts(memory.recall("How are backups made?", 3))

    with Doxa() as memory:
        for number in range(5):
            memory.ingest([Turn(None, "Backups are made every night", conversation=str(number))])
        for text in (
            "Backups are made with restic, to cold storage",
            "Lunch is at noon",
            "It rains",
        ):
            memory.ingest([Turn(None, text, conversation=text)])
    assert len(set(first_three(1))) == 1
    assert "Backups are made with restic, to cold storage" in first_three(0.72)


def test_explain_names_every_weight_and_the_effects_account_for_the_order(memory):
    memory.ingest(chat(NOW, "c", "Ana: How is the pump?", "Bo: Still leaking", "Ana: Oh dear"))
    hits = memory.recall("pump leak", explain=True)
    assert set(hits[0].signals) == {
        *memory.settings.rank_weights,
        "freshness",
        "trust",
        "doubted",
        "decision",
    }
    totals = [sum(signal.effect for signal in hit.signals.values()) for hit in hits]
    assert totals == sorted(totals, reverse=True)
    assert memory.recall("pump")[0].signals is None


def test_context_reaches_further_through_short_turns_than_through_long_ones(plain):
    def coverage(project, filler):
        lines = ["Ana: The boiler", *[f"Bo: {filler}"] * 3, "Ana: It leaks"]
        plain.ingest(chat(NOW, "c", *lines), project=project)
        hits = plain.recall("boiler leak", project=project, explain=True)
        return next(hit for hit in hits if hit.text == "It leaks").signals["wide_coverage"].value

    assert (coverage("short", "Hm"), coverage("long", "chatter " * 50)) == (1, 0.5)


def test_the_best_by_keyword_are_found_among_many_matches(plain):
    chance = random.Random(0)
    lengths = [chance.randrange(2, 60) for _ in range(1500)]
    plain.ingest(
        Turn(None, "pump" + " valve" * length, conversation=str(number))
        for number, length in enumerate(lengths)
    )
    with Doxa(settings={"candidates": 10, "mmr_lambda": 1, "rank_weights": {"brief": 0}}) as few:
        found = [len(hit.text.split()) - 1 for hit in few.recall("pump")]
    assert found == sorted(lengths)[:10]
