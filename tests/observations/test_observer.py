import os
import threading
from collections import UserDict
from contextlib import contextmanager
from functools import reduce
from uuid import uuid4

import pytest

from doxa import Doxa, InputError
from doxa.observations import observer as observing
from doxa.observations.counters import Counts
from tests.support import FakeEmbedder, ledger_file, python, raw, texts

SEEN = {"message_types": ["m"], "fact_kind": "seen", "extract": {"v": "v"}}
KNOWN = {"message_types": ["m"], "query": "v"}
MODULES = {"shop": {"observe": {"seen": SEEN}, "enrich": {"known": KNOWN}}}


def stored(memory, **filters):
    return memory.observations.query(**filters).observations[::-1]


def values(memory):
    return [each.fields["v"] for each in stored(memory)]


@contextmanager
def locked(home):
    with raw(ledger_file(home)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def test_a_rule_labels_what_it_takes(plain):
    rule = SEEN | {"space": "community", "tags": ["t"], "constants": {"by": "shop"}}
    correlation = uuid4()
    with plain.observer({"shop": {"observe": {"seen": rule}}}, project="mill") as observer:
        observer.observe_dispatch("m", correlation, {"v": 1, "other": 2})
        observer.observe_dispatch("unknown", None, {"v": 2})
    [seen] = stored(plain, project="mill", tags="t", correlation_id=str(correlation))
    assert (seen.fields, seen.message_kind) == ({"by": "shop", "v": 1}, "m")
    assert (seen.status, seen.classification, seen.project) == ("active", "community", "mill")
    assert observer.counts == Counts(recorded=1)


def test_a_list_under_memarium_stands_in_for_the_shipped_module(plain):
    rule = {
        "message_types": ["agora-record.v1"],
        "fact_kind": "agora-submission",
        "space": "public",
        "extract": {"topic": "payload.topic/key"},
    }
    with plain.observer({"agora": {"memarium": {"observe": [rule]}}}) as observer:
        observer.observe_dispatch("agora-record.v1", "c", {"payload": {"topic/key": "news"}})
    assert [(each.space, each.fields) for each in stored(plain)] == [("public", {"topic": "news"})]


@pytest.mark.parametrize("table", ["modules.shop", "modules.shop.observe.seen"])
def test_the_operator_switches_off_a_hosts_module_or_rule(config, table):
    config.write_text(f"{config.read_text()}[{table}]\nenabled = false\n")
    with Doxa() as memory, memory.observer(MODULES) as observer:
        observer.observe_dispatch("m", None, {"v": 1})
        assert (observer.flush(), stored(memory)) == (True, [])


def test_a_phase_goes_only_to_the_rules_that_name_it(plain):
    paths = {"v": "v", "was": "$before.v", "phase": "$phase", "by": "$handler", "end": "$outcome"}
    rule = SEEN | {"phases": ["pre-send"], "extract": paths}
    with plain.observer({"shop": {"observe": {"seen": SEEN, "sent": rule}}}) as observer:
        observer.observe_phase("pre-input", "m", None, {"v": 0})
        observer.observe_phase(
            "pre-send", "m", None, {"v": 2}, before={"v": 1}, outcome="ok", handler="signer"
        )
        observer.observe_dispatch("m", None, {"v": 3})
    assert [each.fields for each in stored(plain)] == [
        {"v": 2, "was": 1, "phase": "pre-send", "by": "signer", "end": "ok"},
        {"v": 3},
    ]


def test_odd_and_huge_values_are_cut_and_not_lost(plain):
    loop = []
    loop.append(loop)
    deep = reduce(lambda inner, _: [inner], range(5000), [])
    wide = reduce(lambda inner, _: [inner] * 1000, range(6), "x")
    given = ["x" * 5_000_000, loop, {1: object()}, float("nan"), "a\ud800\0", deep, wide]
    with plain.observer(MODULES) as observer:
        for value in given:
            observer.observe_dispatch("m", value, {"v": value})
        observer.observe_dispatch(["m"], None, {})
        observer.observe_dispatch("m", None, b"not a table")
    assert observer.counts == Counts(recorded=8)
    assert values(plain)[:5] == ["x" * 1999 + "…", ["…"], {"1": "<object>"}, "nan", "a\ufffd\ufffd"]


def test_a_secret_that_lies_across_the_cut_is_masked(plain):
    with plain.observer(MODULES) as observer:
        observer.observe_dispatch("m", None, {"v": "x " * 993 + "4111 1111 1111 1111 and so on"})
    assert "4111" not in values(plain)[0]


def test_a_message_that_raises_is_counted_and_not_quoted(plain, caplog):
    class Broken(UserDict):
        def __getitem__(self, key):
            raise RuntimeError("plumtrellis")

    with plain.observer(MODULES) as observer:
        observer.observe_dispatch("m", None, Broken(v=1))
        assert observer.enrich("m", Broken(v=1)) == []
    assert observer.counts == Counts(failed=2)
    assert "shop.seen: RuntimeError" in caplog.text
    assert "plumtrellis" not in caplog.text


def test_the_host_goes_on_while_another_writer_holds_the_lock(plain, home, monkeypatch):
    monkeypatch.setattr(observing, "MOST_WAITING", 3)
    plain.learn("The pump is new")
    message = {"v": []}
    with plain.observer(MODULES) as observer:
        with locked(home):
            for number in range(5):
                message["v"].append(number)
                observer.observe_dispatch("m", None, message)
            assert not observer.flush(0.1)
            assert observer.enrich("m", {"v": "new pump"}, deadline=30)
            assert (stored(plain), observer.counts) == ([], Counts(dropped=2))
        assert observer.flush()
        assert values(plain) == [[0], [0, 1], [0, 1, 2]]


def test_closing_waits_for_a_stuck_lock_once(plain, home):
    plain.learn("The pump is new")
    with Doxa(settings={"lock_timeout": 0.2}) as memory, locked(home):
        with memory.observer(MODULES) as observer:
            for number in range(200):
                observer.observe_dispatch("m", None, {"v": number})
        counts = observer.counts
        assert (counts.failed + counts.dropped, counts.dropped > counts.failed) == (200, True)


def test_a_read_only_store_and_a_closed_observer_lose_it_quietly(plain, monkeypatch, caplog):
    plain.learn("The pump is new")
    monkeypatch.setattr("os.access", lambda *arguments: False)  # modes do not bind root
    with Doxa() as memory, memory.observer(MODULES) as observer:
        observer.observe_dispatch("m", None, {"v": "plumtrellis"})
    observer.observe_dispatch("m", None, {"v": "plumtrellis"})
    assert observer.enrich("m", {"v": "new pump"}) == []
    assert observer.counts == Counts(failed=1, dropped=2)
    assert ("read-only" in caplog.text, "plumtrellis" in caplog.text) == (True, False)


def test_an_observer_has_no_more_rights_than_its_caller(plain):
    plain.learn("The pump is new")
    plain.passports.issue("bo", spaces="community")
    plain.passports.issue("cy", "A0")
    plain.passports.issue("di")
    observers = [plain.as_agent(name).observer(MODULES) for name in ("bo", "cy", "di")]
    plain.passports.revoke("di")
    for observer in observers:
        with observer:
            observer.observe_dispatch("m", None, {"v": 1})
            assert observer.enrich("m", {"v": "new pump"}, deadline=30) == []
    counts = [Counts(failed=1), Counts(pending=1, failed=1), Counts(failed=2)]
    assert ([observer.counts for observer in observers], stored(plain)) == (counts, [])


def test_only_a_capture_module_obeys_capture(plain):
    def observe(project):
        with plain.observer(MODULES, project=project) as observer:
            observer.observe_dispatch("PostToolUse", None, {"tool_name": "Read"})
            observer.observe_dispatch("m", None, {})
        return observer.counts

    plain.capture.off("mill")
    assert (observe("mill"), observe("shop")) == (Counts(recorded=1, skipped=1), Counts(recorded=2))
    plain.capture.pause()
    assert observe("shop") == Counts(recorded=1, skipped=1)


def test_the_enricher_annotates_with_what_is_relevant_and_passes_its_filters(plain):
    plain.learn("The pump is new", tags=["plant"], project="mill")
    plain.learn("The new pump is loud", project="mill")
    modules = {"shop": {"enrich": {"known": KNOWN | {"tags": ["plant"]}}}}
    with plain.observer(modules, project="mill") as observer:
        [found] = observer.enrich("m", {"v": "new pump"}, deadline=30)
        assert (found.rule, texts(found.hits)) == ("shop.known", ["The pump is new"])
        for message in ({"v": "a poem about the sea"}, {}):
            assert observer.enrich("m", message, deadline=30) == []
    assert observer.counts == Counts()


def test_the_enricher_returns_while_its_search_is_stuck():
    free = threading.Event()

    class Stuck(FakeEmbedder):
        def embed(self, texts):
            free.wait(60)
            return super().embed(texts)

    with Doxa(embedder=Stuck()) as memory, memory.observer(MODULES) as observer:
        assert observer.enrich("m", {"v": "new pump"}, deadline=0.01) == []
        assert observer.counts == Counts(late=1)
        free.set()
        memory.learn("The pump is new")
        assert observer.enrich("m", {"v": "new pump"}, deadline=30)


FORKER = f"""
    import multiprocessing
    from doxa import Doxa
    observer = Doxa().observer({MODULES})
    def observe(who):
        for number in range(20):
            observer.observe_dispatch("m", None, dict(v=f"{{who}} {{number}}"))
    observe("before")
    child = multiprocessing.get_context("fork").Process(target=observe, args=["child"])
    child.start()
    child.join()
    observe("after")
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.slow
def test_each_side_of_a_fork_stores_its_own_once_though_neither_closes(plain):
    with python(FORKER) as process:
        assert process.wait(120) == 0
    found = sorted(each.fields["v"] for each in stored(plain, limit=100))
    assert found == sorted(f"{who} {n}" for who in ("before", "child", "after") for n in range(20))


def test_a_bad_rule_stops_only_the_observer_and_the_doctor_names_it():
    with Doxa(
        settings={"modules": {"agora": {"observe": {"sync-failed": {"space": "x"}}}}}
    ) as memory:
        memory.learn("The pump is new")
        with pytest.raises(InputError, match="sync-failed"):
            memory.observer()
        [trouble] = [check for check in memory.doctor() if check.remedy]
        assert "module 'agora', rule 'sync-failed', space" in trouble.detail


def test_threads_share_an_observer_while_the_host_learns_and_forgets(plain):
    def observe(thread):
        for number in range(15):
            observer.observe_dispatch("m", thread, {"v": number})

    with plain.observer(MODULES) as observer:
        threads = [threading.Thread(target=observe, args=[number]) for number in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            plain.forget(plain.learn("The pump is new").id)
            thread.join()
    for thread in range(3):
        assert [each.fields["v"] for each in stored(plain, correlation_id=thread)] == [*range(15)]
    assert plain.verify().ok


def test_closing_the_store_drains_and_closes_its_observers(plain):
    with Doxa() as memory:
        observer = memory.as_agent("bo").observer(MODULES)
        for number in range(20):
            observer.observe_dispatch("m", None, {"v": number})
    observer.observe_dispatch("m", None, {"v": "late"})
    assert (observer.counts, values(plain)) == (Counts(recorded=20, dropped=1), [*range(20)])
