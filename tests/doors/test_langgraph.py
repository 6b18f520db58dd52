import asyncio
import json
import random
import subprocess
import sys
import threading
from datetime import UTC, datetime
from types import MappingProxyType
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    PutOp,
    SearchOp,
)
from langgraph.store.memory import InMemoryStore

from doxa import AccessError, Doxa, InputError
from doxa.doors.langgraph import DoxaStore
from doxa.view.view import View
from tests.forget.test_forget import decrypted_view
from tests.support import FakeEmbedder, python, request_of

ANA = ("users", "ana")


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for maker in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{maker}_TRACING", "false")
        monkeypatch.setenv(f"{maker}_TRACING_V2", "false")


@pytest.fixture
def items(memory):
    return DoxaStore(memory)


def keys(found):
    return [item.key for item in found]


class Chat(TypedDict, total=False):
    said: str
    reply: str


def assistant(memory):
    def answer(state: Chat, *, store: BaseStore):
        if state["said"].endswith("?"):
            return {"reply": store.search(ANA, query=state["said"], limit=1)[0].value["text"]}
        store.put(ANA, str(len(store.search(ANA))), {"text": state["said"]})
        return {"reply": "Noted"}

    graph = StateGraph(Chat).add_node(answer).add_edge(START, "answer")
    return graph.compile(store=DoxaStore(memory, project="chat"))


def test_a_graph_remembers_by_meaning_after_a_restart(english):
    with Doxa() as memory:
        for said in ("I drive a red Volvo", "I am allergic to peanuts", "My sister is a pilot"):
            assistant(memory).invoke({"said": said})
    with Doxa() as memory:
        reply = assistant(memory).invoke({"said": "Which food must be avoided?"})["reply"]
        assert reply == "I am allergic to peanuts"
        assert memory.recall("car", project="chat")[0].text == "I drive a red Volvo"


@pytest.mark.anyio
async def test_the_loop_runs_on_while_an_async_graph_waits_for_the_store():
    entered, released = threading.Event(), threading.Event()

    class Held(FakeEmbedder):
        def embed(self, texts):
            entered.set()
            assert released.wait(30), "the loop was blocked"
            return super().embed(texts)

    async def keep(state: Chat, *, store: BaseStore):
        await store.aput(ANA, "last", {"text": state["said"]})
        return {"reply": (await store.aget(ANA, "last")).value["text"]}

    with Doxa(embedder=Held()) as memory:
        store = DoxaStore(memory)
        graph = StateGraph(Chat).add_node(keep).add_edge(START, "keep").compile(store=store)
        running = asyncio.create_task(graph.ainvoke({"said": "Hello"}))
        await asyncio.to_thread(entered.wait, 30)
        released.set()
        assert (await running)["reply"] == "Hello"
        assert keys(await store.asearch(ANA, query="hello")) == ["last"]
        await store.adelete(ANA, "last")
        assert await store.alist_namespaces() == []


LABELS = ["a", "b", "a/b", "A", " a", 'a","b', "é", "e\u0301", "*"]
KEYS = ["k", "K", "k ", "", "b/k", "a\0b"]
LEAVES = [None, True, 1, 1.0, 2, "1", "x", "", [1, "x"], [{"p": 1, "q": 2}], {"p": 1, "q": 2}]


def operation(chance):
    def path(least):
        labels = LABELS[:3] if chance.random() < 0.8 else LABELS
        return tuple(chance.choices(labels, k=chance.randint(least, 2)))

    def pattern():
        labels = tuple(chance.choice([label, "*"]) for label in path(1))
        return MatchCondition(chance.choice(["prefix", "suffix"]), labels)

    leaf, number = chance.choice(LEAVES), chance.choice([0, 1, 1.5, 2, "2"])
    page = {"limit": chance.choice([0, 1, 3, 100, 100]), "offset": chance.choice([0, 0, 1, 2])}
    order = chance.choice(["$gt", "$gte", "$lt", "$lte"])
    filters = [None, {}, {"v": leaf}, {"v": {"$eq": leaf}}, {"v": {"$ne": leaf}}, {"gone": None}]
    filters += [{"n": {order: number}}, {"n": {"$gt": 0, order: number}, "v": {"$ne": 1}}]
    filters += [{"v": {"p": 1}}, {"v": [{"q": {"$ne": 3}}]}, {"v": {}}]
    conditions = tuple(pattern() for _ in range(chance.randint(0, 2)))
    place = path(1), chance.choice(KEYS[:2] if chance.random() < 0.7 else KEYS)
    choices = [
        PutOp(*place, {"v": leaf, "n": number}, chance.choice([None, False, ["v"]])),
        PutOp(*place, None),
        GetOp(*place),
        SearchOp(path(0), chance.choice(filters), **page),
        ListNamespacesOp(conditions, chance.choice([None, 0, 1, 2]), **page),
    ]
    return chance.choices(choices, [5, 2, 2, 5, 2])[0]


def spelled(result):
    if isinstance(result, Item):
        return result.namespace, result.key, json.dumps(result.value)
    return [spelled(each) for each in result] if isinstance(result, list) else result


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_batches_give_what_langgraphs_own_store_gives(plain, seed):
    chance, ours, theirs = random.Random(seed), DoxaStore(plain), InMemoryStore()
    births = {}
    for _ in range(100):
        batch = [operation(chance) for _ in range(chance.randint(1, 5))]
        batch.sort(key=lambda op: isinstance(op, GetOp))  # last, since theirs makes a namespace
        arrange(theirs, births)
        assert spelled(ours.batch(batch)) == spelled(theirs.batch(batch)), batch
        for place, op in {op[:2]: op for op in batch if isinstance(op, PutOp)}.items():
            births.pop(place, None) if op.value is None else births.setdefault(place)
    assert len(ours.search((), limit=1000)) == len(births) > 10
    assert plain.verify().ok


def arrange(theirs, births):
    """The documented difference: a namespace lives, and has its place, by the items in it."""
    for namespace in list(theirs._data):
        if not theirs._data[namespace]:
            del theirs._data[namespace]
    for namespace in dict.fromkeys(namespace for namespace, _ in births):
        theirs._data[namespace] = theirs._data.pop(namespace)


def test_a_value_comes_back_exactly_even_from_a_rebuilt_view(home):
    value = {"z": [1, 1.0, True, None, 2**63, -0.0], "a": " e\u0301\0\r\n🙂 ", "": {}}
    with Doxa() as memory:
        DoxaStore(memory).put(ANA, "k", MappingProxyType(value))
    for file in home.glob("personas/*/view/*"):
        file.unlink()
    with Doxa() as memory:
        store = DoxaStore(memory)
        store.get(ANA, "k").value["z"].clear()
        assert repr(store.get(ANA, "k").value) == repr(value)


def test_a_put_supersedes_and_the_same_put_again_adds_nothing(store, clock):
    items = DoxaStore(store)
    items.put(ANA, "k", {"n": 1})
    first, events = store.entries.item(ANA, "k"), store.verify().events
    clock.day = "2025-02-01"
    items.put(ANA, "k", {"n": 1})
    assert (store.verify().events, items.get(ANA, "k").updated_at) == (events, first.put_at)
    items.put(ANA, "k", {"n": True})
    item = items.get(ANA, "k")
    assert item.value["n"] is True
    assert item.created_at == item.updated_at == datetime(2025, 2, 1, 12).astimezone(UTC)
    old = store.entries.get(first.id)
    assert (old.status, old.payload.body) == ("superseded", {"n": 1})


@pytest.mark.slow
def test_two_processes_that_put_at_once_leave_one_line_of_versions(plain):
    script = """
        import sys
        from doxa import Doxa
        from doxa.doors.langgraph import DoxaStore
        with Doxa() as memory:
            store = DoxaStore(memory)
            print("ready")
            input()
            for n in range(25):
                store.put(("race",), "k", {"by": sys.argv[1], "n": n})
                store.put(("race",), f"same {n}", {"n": n})
    """
    with python(script, "one") as one, python(script, "two") as two:
        assert [each.stdout.readline() for each in (one, two)] == ["ready\n"] * 2
        for each in (one, two):
            print(file=each.stdin, flush=True)
    assert (one.returncode, two.returncode, plain.entries.find().total) == (0, 0, 26)
    assert DoxaStore(plain).get(("race",), "k").value["n"] == 24
    assert len(plain.entries.delete(("race",), "k").ids) == 50
    assert len(plain.entries.delete(("race",), "same 7").ids) == 1


def test_a_delete_erases_every_version_with_its_key_and_spares_an_equal_item(memory, items):
    items.put(ANA, "other", {"text": "the last"})
    for text in ("plumtrellis", "the last"):
        items.put(("quincevault",), "figlatch", {"text": text})
    traces = b"plumtrellis", b"quincevault", b"figlatch"
    assert all(trace in decrypted_view(memory) for trace in traces)
    items.delete(("quincevault",), "figlatch")
    assert not any(trace in decrypted_view(memory) for trace in traces)
    assert keys(items.search(())) == ["other"]
    assert memory.verify().ok


def test_items_follow_what_the_operator_does_to_their_entries(memory, items):
    old, new = (memory.entries.put(ANA, "k", {"n": n}) for n in (1, 2))
    memory.refute(new.id, reason="wrong")
    assert (items.get(ANA, "k"), items.search(()), items.list_namespaces()) == (None, [], [])
    items.put(ANA, "k", {"n": 3})
    memory.restore(old.id)
    assert [item.value for item in items.search(())] == [items.get(ANA, "k").value]
    last = memory.entries.put(ANA, "k", {"n": 4})
    assert memory.entries.find().total == 1
    memory.spaces.promote(last.id, "community")
    assert DoxaStore(memory, space="community").get(ANA, "k").value == {"n": 4}


def test_a_delete_reaches_the_history_that_a_move_left_behind(memory, items):
    old, new = (memory.entries.put(ANA, "k", {"n": n}, project="shop") for n in (1, 2))
    memory.move(new.id, None)
    assert [item.value for item in items.search(ANA)] == [{"n": 2}]
    items.delete(ANA, "k")
    assert memory.get(old.id).status == "forgotten"


def test_a_query_keeps_to_its_namespace_project_and_space(memory, items):
    memory.learn("Ana likes green tea")
    for namespace in (("users", "anabel"), ("users/ana",), ("ana", "users")):
        items.put(namespace, "stray", {"text": "green tea"})
    others = DoxaStore(memory, project="shop"), DoxaStore(memory, space="crisis")
    for number, store in enumerate((items, *others)):
        store.put(ANA, str(number), {"text": "green tea"})
    for number, store in enumerate((items, *others)):
        [found] = store.search(ANA, query="green tea")
        assert (found.key, found.score > 0.5) == (str(number), True)


@pytest.mark.parametrize("opened", ["memory", "plain"])
@pytest.mark.slow
def test_pages_of_a_filtered_query_join_up_with_the_unindexed_last(request, opened):
    items = DoxaStore(request.getfixturevalue(opened))
    items.put(ANA, "hidden", {"text": "green tea", "n": 1}, index=False)
    for n in range(30):
        items.put(ANA, str(n), {"text": f"{'green tea' if n > 25 else 'black coffee'} {n}", "n": n})
    asked = {"query": "green tea", "filter": {"n": {"$lte": 27}}}
    whole = items.search(ANA, limit=100, **asked)
    pages = [
        each for n in range(0, 36, 4) for each in items.search(ANA, limit=4, offset=n, **asked)
    ]
    assert keys(pages) == keys(whole)
    assert (set(keys(whole[:2])), whole[-1].key, len(whole)) == ({"26", "27"}, "hidden", 29)
    *scores, last = [item.score for item in whole]
    assert (scores, last) == (sorted(scores, reverse=True), None)


def test_a_query_matches_only_the_indexed_fields_of_the_current_value(plain):
    items = DoxaStore(plain, fields=["title"])
    value = {"title": "walrus", "parts": [{"body": "heron"}]}
    for key, index in {"title": None, "body": ["parts[*].body"], "all": ["$"], "no": False}.items():
        items.put(ANA, key, value, index)
    items.put(ANA, "was", {"title": "walrus"})
    items.put(ANA, "was", {"title": "otter"})

    def matched(query):
        return {item.key for item in items.search(ANA, query=query) if item.score}

    assert (matched("walrus"), matched("heron")) == ({"title", "all"}, {"body", "all"})
    items.put(ANA, "no", value)
    assert "no" in matched("walrus")


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"user.level": "x"}, ["nested", "literal"]),
        ({"user.plan.seats": {"$gte": 5}}, ["nested"]),
        ({"user": {"plan.seats": 2}}, ["other"]),
        ({"user.level": {"$ne": "x"}}, ["other", "flat"]),
    ],
)
def test_a_dotted_name_in_a_filter_is_a_path(items, wanted, found):
    items.put(ANA, "nested", {"user": {"level": "x", "plan": {"seats": 5}}})
    items.put(ANA, "literal", {"user.level": "x"})
    items.put(ANA, "other", {"user": {"level": "y", "plan": {"seats": 2}}})
    items.put(ANA, "flat", {"user": "x"})
    assert keys(items.search(ANA, filter=wanted)) == found


@pytest.mark.parametrize("fields", [["title", "body"], ["parts[*]"]])
def test_the_best_of_several_fields_gives_the_score_as_in_langgraph(fields):
    embedder, other = FakeEmbedder(), "minutes of the budget meeting about roofs and gutters"
    values = {"alone": ["green tea"], "among": ["green tea", other], "near": ["green tea pot lid"]}
    index = {"dims": embedder.width, "embed": lambda each: embedder.embed(each).tolist()}
    with Doxa(embedder=embedder) as memory:
        for store in InMemoryStore(index=index), DoxaStore(memory):
            for key, parts in values.items():
                named = dict(zip(("title", "body"), parts, strict=False))
                store.put(ANA, key, {"parts": parts, **named}, fields)
            scores = {item.key: item.score for item in store.search(ANA, query="green tea")}
            assert scores["among"] == pytest.approx(scores["alone"])
            assert scores["among"] > scores["near"]


def test_an_order_passes_over_what_is_no_number(items):
    for key, value in {"none": {}, "word": {"n": "many"}, "three": {"n": 3}}.items():
        items.put(ANA, key, value)
    assert keys(items.search(ANA, filter={"n": {"$gt": 2}})) == ["three"]


@pytest.mark.parametrize("index", [None, ["*"], ["db"], ["db.password"]])
def test_a_secret_stays_in_the_value_unless_masked_and_never_shows_in_recall(memory, index):
    db = {"host": "orders", "password": "hunter2x!"}
    value = db if index == ["*"] else {"db": db}
    for key, mask in (("kept", False), ("masked", True)):
        DoxaStore(memory, mask=mask).put(ANA, key, value, index)
    kept, masked = DoxaStore(memory).search(ANA)
    assert kept.value == value
    assert "hunter2x" not in str(masked.value) + str(memory.memories())


def test_a_masking_store_refuses_a_key_that_is_a_secret(plain):
    with pytest.raises(InputError, match="holds a secret"):
        DoxaStore(plain, mask=True).put(ANA, "aB3xK9mQ2pL7vN4wR8tY", {})


def test_an_agent_has_the_rights_of_its_passport(memory):
    memory.passports.issue("bot", spaces="personal", projects="shop", read_only="public")
    bot = memory.as_agent("bot")
    ours, its = DoxaStore(memory, project="shop"), DoxaStore(bot, project="shop")
    for n in (1, 2):
        its.put(ANA, "own", {"n": n})
    assert its.search(ANA, query="n")[0].value == {"n": 2}
    its.delete(ANA, "own")
    its.delete(ANA, "never there")
    assert (ours.search(()), memory.approvals.waiting()) == ([], [])
    for attempt in (
        lambda: DoxaStore(bot).put(ANA, "k", {}),
        lambda: DoxaStore(bot, project="shop", space="public").put(ANA, "k", {}),
        lambda: DoxaStore(bot, project="blog").get(ANA, "k"),
        lambda: DoxaStore(bot, project="blog").delete(ANA, "k"),
        lambda: DoxaStore(bot, project="shop", space="community").list_namespaces(),
    ):
        with pytest.raises(AccessError, match="bot may not"):
            attempt()


@pytest.mark.parametrize(("level", "held"), [("A0", None), ("A1", {"by": "the operator"})])
def test_a_change_that_needs_the_operator_waits_and_is_then_made_exactly(
    memory, items, level, held
):
    memory.passports.issue("bot", level)
    its, value = DoxaStore(memory.as_agent("bot")), {"password": "hunter2x!", "z": None}
    items.put(ANA, "k", held)
    waiting = request_of(its.put, ANA, "k", value, index=False)
    assert [item.value for item in items.search(ANA)] == ([held] if held else [])
    memory.approvals.approve(waiting)
    [item] = items.search(ANA, query="password")
    assert (item.value, item.score) == (value, None)
    memory.approvals.approve(request_of(its.delete, ANA, "k"))
    assert items.get(ANA, "k") is None


def test_get_and_put_read_no_other_item(plain, monkeypatch):
    items, read, content = DoxaStore(plain), set(), View.content
    for n in range(20):
        items.put(ANA, str(n), {"n": n})
    monkeypatch.setattr(View, "content", lambda view, row: read.add(row) or content(view, row))
    items.put(ANA, "7", {"n": -7})
    assert items.get(ANA, "7").value == {"n": -7}
    assert read == {7, 20}


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (PutOp(ANA, "k", {"when": datetime.now(UTC)}), "not JSON"),
        (PutOp(ANA, "k", {"n": float("nan")}, ["n"]), "not JSON"),
        (PutOp(ANA, "k", {1: "one"}), "not JSON"),
        (PutOp(ANA, "k", {"text": "\ud800"}), "surrogate"),
        (PutOp(ANA, "k", {"text": "x" * 1_000_001}), "limit"),
        (PutOp(ANA, "k", ["a"]), "must be a dict"),
        (PutOp(ANA, "k", {}, True), "must be a list"),
        (PutOp(ANA, "k" * 2001, {}), "limit"),
        (PutOp(("a",) * 33, "k", {}), "limit"),
        (PutOp("users", "k", {}), "tuple of strings"),
        (SearchOp(ANA, {"n": {"$in": [1]}}), r"Use one of: \$eq"),
        (SearchOp(ANA, {"n": {"$gt": "many"}}), "compares numbers"),
        (SearchOp(ANA, limit=-1), "limit"),
        (ListNamespacesOp((MatchCondition("infix", ANA),)), "prefix or by suffix"),
        ("get", "not an operation"),
    ],
)
def test_bad_input_is_refused_with_its_cause(plain, op, cause):
    with pytest.raises(InputError, match=cause):
        DoxaStore(plain).batch([op])
    assert plain.entries.find().total == 0


def test_a_ttl_is_refused_rather_than_ignored(items):
    with pytest.raises(NotImplementedError, match="TTL"):
        items.batch([PutOp(ANA, "k", {}, ttl=5)])


def test_only_a_put_makes_an_item(memory, items):
    real = memory.entries.put(ANA, "k", {"n": 1})
    alike = {"classification": "personal", "attributes": real.attributes}
    with pytest.raises(InputError, match=r"entries\.put"):
        memory.entries.write(real.artifact_kind, {"n": 2}, **alike)
    memory.entries.write("map", {"n": 2}, **alike)
    assert items.get(ANA, "k").value == {"n": 1}


@pytest.mark.slow
def test_without_langgraph_the_import_names_the_extra():
    script = "import sys; sys.modules['langgraph'] = None; import doxa.doors.langgraph"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ".[langgraph]" in done.stderr.splitlines()[-1]
