from contextlib import ExitStack

import pytest

from doxa import Doxa, InputError, NotFoundError, Statement
from tests.support import Calendar, FakeEmbedder, FakeStance, python, statuses, texts

PORT_80, PORT_90 = "The API runs on port 8080", "The API runs on port 9090"
NOW_90 = "The API now runs on port 9090"


@pytest.mark.parametrize(
    ("old", "new"),
    [("CI runs on Jenkins", "CI now runs on Buildkite"), ("Caching is on", "Caching is off")],
)
def test_a_correction_leaves_one_current_fact_and_the_old_one_in_history(real, old, new):
    first, second = real.learn(old), real.learn(new)
    assert (second.outcome, texts(second.related)) == ("superseded", [old])
    assert texts(real.recall(old)) == texts(real.memories().memories) == [new]
    assert (real.get(first.id).status, real.get(first.id).successor) == ("superseded", second.id)
    assert texts(real.why(second.id).predecessors) == [old]


@pytest.mark.parametrize(
    "both",
    [
        ("The importer accepts CSV", "The importer accepts XML"),
        ("Batch 7 had 3 rejects", "Batch 8 had 5 rejects"),
    ],
)
def test_compatible_facts_both_stay(real, both):
    assert [real.learn(text).outcome for text in both] == ["added", "added"]
    assert {hit.text: hit.status for hit in real.recall(both[0])} == dict.fromkeys(both, "active")


def test_a_repeat_reinforces_up_to_a_cap_and_keeps_its_own_wording_and_author(memory):
    first = memory.learn("The cluster behind the staging gateway has 5 members")
    again = memory.as_agent("bo").learn(
        "The cluster behind the staging gateway has five members", tags=["ops"]
    )
    assert (again.outcome, again.id, again.confidence) == ("reinforced", first.id, 0.86)
    [wording] = memory.why(first.id).reinforcements
    assert (wording.id, wording.author, wording.reinforces) == (again.reinforcement, "bo", first.id)
    [hit] = memory.recall("five members", tags="ops", author="bo", explain=True)
    assert (hit.id, hit.signals["trust"].value) == (first.id, 0.94)
    for _ in range(4):
        last = memory.learn("The cluster behind the staging gateway has 5 members.")
    assert (last.confidence, memory.recall("cluster", explain=True)[0].signals["trust"].value) == (
        1,
        1,
    )
    assert memory.memories().total == 1


@pytest.mark.parametrize(
    ("first", "second", "text", "options", "outcome"),
    [
        ("ana", "ana", PORT_90, {}, "superseded"),
        ("ana", "operator", PORT_90, {}, "superseded"),
        ("ana", "bo", NOW_90, {}, "superseded"),
        ("ana", "bo", "9090", {"key": "api.port"}, "superseded"),
        ("ana", "bo", "Something else", {"supersedes": True}, "superseded"),
        ("ana", "bo", PORT_90, {}, "contested"),
        ("ana", "ana", "Something else", {"contradicts": True}, "contested"),
        ("operator", "bo", NOW_90, {}, "contested"),
        ("operator", "bo", "9090", {"key": "api.port"}, "contested"),
        ("operator", "bo", "Something else", {"supersedes": True}, "contested"),
    ],
)
def test_roles_decide_who_corrects_whom(first, second, text, options, outcome):
    with Doxa(author=first) as one, Doxa(author=second) as other:
        old = one.learn(PORT_80, key="api.port")
        new = other.learn(text, **{k: [old.id] if v is True else v for k, v in options.items()})
        assert (new.outcome, [each.id for each in new.related]) == (outcome, [old.id])
        hits = [(hit.id, hit.status) for hit in one.recall(PORT_80)]
        disputed = [(new.id, "contested"), (old.id, "contested")]
        assert hits == ([(new.id, "active")] if outcome == "superseded" else disputed)
        assert one.recall(PORT_80, limit=1)[0].id == new.id


def test_whoever_repeated_a_fact_has_a_say_in_it(plain):
    ana, bo = plain.as_agent("ana"), plain.as_agent("bo")
    ana.learn(PORT_80)
    bo.learn(PORT_80)
    assert ana.learn(PORT_90).outcome == "contested"
    assert plain.learn(PORT_80).outcome == "superseded"
    assert (texts(plain.recall("port")), plain.disputes()) == ([PORT_80], [])
    assert ana.learn(NOW_90).outcome == "contested"


@pytest.mark.usefixtures("backend")
def test_changing_back_leaves_the_first_value_current(plain):
    outcomes = [plain.learn(text).outcome for text in (PORT_80, PORT_90, PORT_80)]
    assert outcomes == ["added", "superseded", "superseded"]
    assert [(hit.text, hit.status) for hit in plain.recall("port")] == [(PORT_80, "active")]


@pytest.mark.usefixtures("backend")
def test_a_late_report_goes_into_its_place_in_history(plain):
    for month in (1, 4, 2, 3):
        last = plain.learn(f"The pool size is {month}0", at=f"2025-0{month}-01")
    assert (last.outcome, last.status) == ("added", "superseded")
    assert texts(plain.recall("pool size")) == ["The pool size is 40"]
    for month in (1, 2, 3, 4):
        then = plain.recall("pool size", true_at=f"2025-0{month}-15")
        assert texts(then) == [f"The pool size is {month}0"]
    assert plain.recall("pool size", true_at="2024-12-31") == []


def test_a_fact_that_was_repeated_later_outlasts_a_report_from_in_between(plain):
    for text, month in ((PORT_80, 1), (PORT_80, 3), (PORT_90, 2)):
        plain.learn(text, at=f"2025-0{month}-01")
    found = [texts(plain.recall("port", true_at=f"2025-0{month}-15")) for month in (1, 2, 3)]
    assert found == [[PORT_80], [PORT_90], [PORT_80]]


def test_the_later_write_wins_on_the_same_day_and_when_the_clock_goes_back():
    clock = Calendar("2025-03-02")
    with Doxa(clock=clock) as memory:
        memory.learn(PORT_80)
        assert memory.learn(PORT_90, at="2025-03-02").outcome == "superseded"
        memory.learn("The pool size is 10")
        clock.day = "2025-03-01"
        assert memory.learn("The pool size is 20").outcome == "superseded"
        clock.day = "1990-01-01"
        assert memory.learn("The pool size is 30").outcome == "superseded"


def test_what_was_believed_differs_from_what_was_true():
    clock = Calendar("2025-01-10")
    with Doxa(clock=clock) as memory:
        old = memory.learn(PORT_80)
        probe = memory.learn("Probe the health route", depends_on=old.id)
        wrong = memory.learn("The cache is shared")
        clock.day = "2025-03-10"
        memory.learn(PORT_90, at="2025-02-01")
        memory.refute(wrong.id)

        def standing(**when):
            return {each.text: each.status for each in memory.memories(**when).memories}

        before = dict.fromkeys(texts([old, probe, wrong]), "active")
        assert standing(believed_at="2025-02-15") == before
        assert standing(true_at="2025-02-15") == {PORT_90: "active", probe.text: "doubted"}
        assert standing(true_at="2025-01-15") == {PORT_80: "active", probe.text: "active"}
        assert texts(memory.recall("port", believed_at="2025-02-15")) == [PORT_80]
        memory.forget(old.id)
        assert memory.recall("port", believed_at="2025-02-15") == []


def test_keys_hold_one_value_each_and_need_no_judge():
    stance = FakeStance()
    with Doxa(stance=stance) as memory:
        assert [memory.learn("8080", key=key).outcome for key in ("a.port", "b.port")] == [
            "added"
        ] * 2
        assert memory.learn("8080", key="a.port").outcome == "reinforced"
        assert memory.learn("Ask Ana", key="a.port", kind="decision").outcome == "superseded"
        assert {m.key: m.text for m in memory.memories().memories} == {
            "a.port": "Ask Ana",
            "b.port": "8080",
        }
        assert stance.calls == []


def test_a_long_history_does_not_crowd_out_other_facts():
    with Doxa(settings={"candidates": 4}) as memory:
        memory.learn("The port authority closes early on the first Friday of each month")
        memory.learn_many([Statement(f"Port {n}", key="port") for n in range(30)])
        assert len(memory.recall("port", limit=2)) == 2


def test_a_project_overrides_a_global_fact_only_for_itself(plain):
    for order, project in ((1, "a"), (-1, "b")):
        writes = [
            (f"The {project}-pool size is 10", None),
            (f"The {project}-pool size is 20", project),
        ]
        learned = {scope: plain.learn(text, project=scope) for text, scope in writes[::order]}
        wide, own = learned[None], learned[project]
        assert (wide.related, plain.get(wide.id).rivals, plain.get(wide.id).status) == (
            [],
            [],
            "active",
        )
        first, second = plain.recall(wide.text, limit=2, project=project)
        assert (first.id, second.id, second.rivals) == (own.id, wide.id, [own.id])
        assert "overrides" in second.reason
        [elsewhere] = plain.recall(wide.text, limit=1, project="other")
        assert (elsewhere.id, elsewhere.reason) == (wide.id, None)


def test_other_projects_and_spaces_are_not_judged_against(plain):
    plain.learn(PORT_80, project="a", key="port")
    assert plain.learn(PORT_90, project="b", key="port").outcome == "added"
    assert plain.learn(PORT_80, project="a", space="public").outcome == "added"
    assert plain.learn(PORT_80).outcome == "added"


def test_records_and_relative_days_are_not_taken_for_corrections_or_repeats(plain):
    plain.learn("Use MongoDB")
    assert plain.learn("Use MongoDB", kind="rejected").outcome == "added"
    assert plain.learn("Do not use MongoDB?").outcome == "added"
    for text, kind in (("The pump failed", "event"), ("The valve stuck yesterday", "fact")):
        days = ("2025-01-01", "2025-01-02", "2025-01-02")
        outcomes = [plain.learn(text, kind=kind, at=day).outcome for day in days]
        assert outcomes == ["added", "added", "reinforced"]


def test_a_bad_link_is_a_clear_error_and_nothing_is_written(plain):
    own, gone = plain.learn("Ours", project="a"), plain.learn("Secret")
    private = plain.learn("Private")
    plain.forget(gone.id)
    events = plain.verify().events
    for link in ("depends_on", "supersedes", "refines", "supports", "contradicts", "answers"):
        with pytest.raises(NotFoundError, match="nope"):
            plain.learn("New", **{link: [private.id, "nope"]})
    for options, cause in [
        ({"depends_on": own.id}, "belongs to the project 'a'"),
        ({"depends_on": gone.id}, "forgotten"),
        ({"depends_on": private.id, "space": "public"}, "is personal"),
        ({"depends_on": [7]}, "must be a string"),
        ({"depends_on": [private.id] * 10_001}, "more than 10,000"),
        ({"key": " "}, "empty"),
    ]:
        with pytest.raises(InputError, match=cause):
            plain.learn("New", **options)
    with pytest.raises(NotFoundError, match=r"Statement 2.*None was stored"):
        plain.learn_many(["Fine", Statement("New", depends_on="nope")])
    assert plain.verify().events == events


def test_the_model_hears_only_a_few_pairs_and_the_audit_hears_the_rest():
    stance = FakeStance(contradiction=0)
    with Doxa(embedder=FakeEmbedder(), stance=stance, settings={"judge_model_pairs": 3}) as memory:
        for city in ("Porto", "Ghent", "Leeds", "Turin", "Basel"):
            stance.calls.clear()
            last = memory.learn(f"The head office is in {city}")
        assert [len(call) for call in stance.calls] == [6]  # three pairs, both ways
        [guessed] = last.related  # the fourth, on the rules' guess
        assert (bool(guessed.outdated), "doxa audit" in last.notices[-1]) == (True, True)
        done = memory.audit()
        assert (done.judged, done.waiting, memory.get(guessed.id).outdated) == (1, 0, [])
        stance.calls.clear()
        memory.learn_many(
            [PORT_80, PORT_90, "The importer accepts CSV", "The importer accepts XML"]
        )
        assert stance.calls == []


@pytest.mark.usefixtures("backend")
def test_without_models_both_are_kept_and_the_audit_catches_up():
    embedder, stance = FakeEmbedder(), FakeStance()
    embedder.available = stance.available = False
    with Doxa(embedder=embedder, stance=stance) as memory:
        old, new = memory.learn("Ana lives in Porto"), memory.learn("Ana lives in Ghent")
        assert (new.outcome, "rules only" in new.notices[-1]) == ("outdated", True)
        twins = [
            memory.learn(f"The cluster behind the staging gateway has {n} members")
            for n in ("5", "five")
        ]
        assert (twins[1].outcome, memory.audit().waiting) == ("added", 4)
        embedder.available = stance.available = True
        assert memory.audit().waiting == 0
        assert statuses(memory, old, new) == ["superseded", "active"]
        assert memory.get(twins[1].id).reinforces == twins[0].id
        events = memory.verify().events
        assert (memory.audit(everything=True).changed, memory.verify().events) == ([], events)


@pytest.mark.usefixtures("backend")
def test_a_rival_that_arrives_while_the_model_runs_is_judged_too_for_three_rounds():
    stance, cities = FakeStance(), iter(["Ghent", "Leeds", "Turin"])
    settings = {"judge_model_pairs": 9}
    with Doxa(stance=stance, settings=settings) as slow, Doxa(author="bo") as quick:
        slow.learn("Ana lives in Porto")
        stance.meanwhile = lambda: quick.learn(f"Ana lives in {next(cities)}")
        last = slow.learn("Ana lives in Basel")
        fates = {each.text[13:]: each.status for each in last.related}
        assert fates == {
            **dict.fromkeys(["Porto", "Ghent", "Leeds"], "superseded"),
            "Turin": "active",
        }
        assert [
            each.text[13:] for each in last.related if each.status == "active" and each.outdated
        ] == ["Turin"]
        stance.meanwhile = lambda: None
        slow.audit()
        assert texts(slow.recall("Ana")) == ["Ana lives in Basel"]


def test_a_batch_ends_as_one_by_one_would():
    facts = [f"{who} lives in {city}" for city in ("Porto", "Ghent") for who in ("Ana", "Bo", "Cy")]
    stance = FakeStance()
    with Doxa(embedder=FakeEmbedder(), stance=stance) as memory:
        batch = memory.learn_many(facts, project="a")
        single = [memory.learn(fact, project="b") for fact in facts]
        assert (
            [e.outcome for e in batch]
            == [e.outcome for e in single]
            == ["added"] * 3 + ["superseded"] * 3
        )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_statements_reads_as_people_write_it(plain, tmp_path, encoding):
    lines = ["# Facts", "", "- The café opens at 8:00", "2. The café opens at 9:00", "---", "{oops"]
    lines += [
        '{"Text": "8080", "key": "port", "confidence": 0.5, "at": "1 March 2025"}',
        '{"txt": "a"}',
    ]
    (tmp_path / "facts").write_text("\r\n".join(lines), encoding, newline="")
    done = plain.learn_file(tmp_path / "facts")
    assert [each.outcome for each in done.learned] == ["added", "superseded", "added"]
    assert [problem.line for problem in done.problems] == [6, 8]
    assert [(m.text, m.confidence) for m in plain.memories().memories] == [
        ("8080", 0.5),
        ("The café opens at 9:00", 0.8),
    ]


RACER = """
    import sys
    from doxa import Doxa
    with Doxa() as memory:
        for line in sys.stdin:
            print(memory.learn(line.strip()).outcome)
"""


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
def test_two_processes_at_the_same_moment_end_as_if_one_came_after_the_other(plain):
    with ExitStack() as stack:
        racers = [stack.enter_context(python(RACER)) for _ in range(2)]
        for number in range(30):
            rivals = number % 2
            for place, racer in enumerate(racers):
                print(
                    f"Pool {number} has {10 + place * rivals} workers", file=racer.stdin, flush=True
                )
            outcomes = sorted(racer.stdout.readline().strip() for racer in racers)
            assert outcomes == ["added", "superseded" if rivals else "reinforced"]
    assert [each.status for each in plain.memories().memories] == ["active"] * 30


def test_an_update_that_the_judge_misses_is_shown_as_similar(real):
    old = real.learn("Recall embeds the query first and then searches by keyword")
    real.learn("Invoices are sent on the first of the month")
    real.learn(old.text, project="other")
    new = real.learn("Recall searches by keyword while the query is embedded on another thread")
    assert (new.outcome, [each.id for each in new.similar]) == ("added", [old.id])


def test_what_is_replaced_withdrawn_or_linked_is_not_shown_as_similar(real):
    real.learn("The API runs on port 8080")
    new = real.learn("The API now runs on port 9090")
    assert (new.outcome, new.similar) == ("superseded", [])
    assert real.learn("The API's port is closed to the internet", depends_on=new.id).similar == []
    wrong = real.learn("Backups are written to tape")
    real.refute(wrong.id, "We have no tape drive")
    assert real.learn("Backups are written every night").similar == []


@pytest.mark.parametrize(("day", "shown"), [("2025-01-15", [PORT_80]), ("2025-03-01", [])])
def test_what_has_run_out_is_not_shown_as_similar(english, day, shown):
    today = Calendar("2025-01-01")
    with Doxa(clock=today) as memory:
        memory.learn(PORT_80, expires="2025-02-01")
        today.day = day
        assert texts(memory.learn("The API answers health checks on its port").similar) == shown
