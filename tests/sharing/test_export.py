import csv
import io
import json
import os
import random
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from doxa import AccessError, Doxa, DoxaError, InputError, StorageError, Turn, VersionError
from doxa.core.events import Content, Event, ImportStarted, new_id
from doxa.formats.doxa_export import Stored
from doxa.formats.files.sources import source_of
from doxa.imports import load_export
from tests.support import FakeEmbedder, doxa, doxa_json, statuses, texts

START = datetime(2025, 1, 1, tzinfo=UTC)
EVERYWHERE = {"all_projects": True}


class Ticking:
    def __init__(self, step=1):
        self.time, self.step = START, timedelta(minutes=step)

    def __call__(self):
        self.time += self.step
        return self.time


def next_day():
    """Before the old store's traces have run out."""
    return START + timedelta(1)


@pytest.fixture
def opened(tmp_path):
    """Opens a store of its own for each name."""
    with ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(
            Doxa(tmp_path / name, **{"embedder": FakeEmbedder()} | options)
        )


@pytest.fixture
def old(opened):
    return opened("old", clock=Ticking())


@pytest.fixture
def new(opened):
    return opened("new")


def load(memory, file, **options):
    return load_export.reload(memory._context, source_of(Path(file)), **options)


def exported(memory, *ids, **options):
    name = f"{new_id()}.jsonl"
    memory.spaces.export(name, *ids, **options)
    return Path(name)


def lines(file):
    return [json.loads(line) for line in Path(file).read_text("utf-8").splitlines()]


def rewritten(found):
    body = [line if isinstance(line, str) else json.dumps(line) for line in found[:-1]]
    end = json.dumps({"type": "end", "lines": len(body) - 1})
    (file := Path(f"{new_id()}.jsonl")).write_text("\n".join([*body, end]))
    return file


def ids_in(file):
    return [line["id"] for line in lines(file) if line.get("type") == "memory"]


def length(memory):
    return memory._context.read(lambda view: view.position)


def furnish(memory):
    memory.constitution.set("name: Ada\naxioms:\n  - Data stays here\n  - Be brief\n")
    memory.constitution.set("name: Ada\naxioms:\n  - Data stays here\n")
    ana = memory.as_agent("ana")
    ana.wake("shop")
    port = ana.learn("The API runs on port 8080", project="shop", key="port", tags=["ops"])
    probe = ana.learn("Probe /healthz\u2028twice", project="shop", depends_on=port.id)
    ana.learn("The API runs on port 8080", project="shop")
    ana.note("We decided to use Postgres for the orders", broadcast=True)
    ana.sleep(handover="Next: the migration")
    ana.wake("shop")
    memory.learn("The API runs on port 9090", project="shop", key="port", at="2025-01-01T03:00Z")
    memory.refute(port.id, reason="Misread")
    memory.restore(port.id)
    memory.refute(probe.id, reason="No such path")
    memory.move(memory.learn("Lunch is at noon", project="blog").id, None)
    memory.spaces.promote(memory.learn("Pumps are red", ref="manual").id, "public", "For all")
    turns = [Turn("Bo", f"The codeword is {word}", ref=word) for word in ("plum", "trellis")]
    memory.forget(memory.ingest(turns, project="shop").ids[1], reason="Private")
    memory.entries.write("map", {"area": ["north", 1.5, None]}, classification="personal")
    memory.entries.write("stray", b"\0\xff", encoding="sealed-bytes-v1")
    memory.observations.record("deploy", {"n": 7}, classification="personal", correlation_id="c")
    memory.passports.issue("intern", "A0")


def answers(memory, ids, times):
    return {
        "why": [memory.why(each) for each in ids],
        "believed": [memory.memories(500, believed_at=time, **EVERYWHERE) for time in times],
        "true": [memory.memories(500, true_at=time, **EVERYWHERE) for time in times],
        "diff": [memory.diff(START, time, **EVERYWHERE) for time in times],
        "sessions": (sessions := memory.sessions.latest(**EVERYWHERE)),
        "notes": [memory.read_notes(True, session=each.id) for each in sessions],
        "constitution": memory.constitution.get(),
        "entries": memory.entries.find(**EVERYWHERE),
        "observations": memory.observations.query("deploy"),
        "disputes": memory.disputes(**EVERYWHERE),
        "authors": memory.authors(),
        "quarantine": memory.quarantine.waiting(),
    }


def assert_same(old, new, file):
    span = old._context.now() - START
    asked = ids_in(file), [START + span * part / 6 for part in range(1, 7)]
    theirs, ours = answers(old, *asked), answers(new, *asked)
    for question in theirs:
        assert ours[question] == theirs[question], question
    assert new.verify().ok


def live(memory, chance, steps, ids):
    """A random history, in which what is refused simply does not happen."""
    callers = [memory, memory.as_agent("ana"), memory.as_agent("bo")]
    relations = "depends_on", "depends_on", "refines", "supersedes", "contradicts", "supports"

    def learn(who):
        links = {chance.choice(relations): chance.sample(ids, chance.randint(1, 2))}
        learned = who.learn(
            f"The {chance.choice(['API', 'cache', 'proxy'])} uses port {chance.randint(1, 4)}",
            project=chance.choice([None, None, "shop"]),
            space=chance.choice(["personal", "personal", "personal", "community"]),
            tags=chance.choice(["in", "in", "out"]),
            **(links if chance.random() < 0.7 else {}),
        )
        ids.append(learned.reinforcement or learned.id)

    acts = [learn] * 7 + [
        lambda who: who.refute(chance.choice(ids), reason="Wrong"),
        lambda who: who.restore(chance.choice(ids)),
        lambda who: who.confirm(chance.choice(ids)),
        lambda who: who.settle(*chance.sample(ids, 2), both=chance.random() < 0.5),
        lambda who: who.move(chance.choice(ids), chance.choice([None, "shop"])),
        lambda who: who.note("The proxy must always use TLS", project="shop"),
        lambda who: who.sleep(project="shop"),
    ]
    ids += [memory.learn(f"Seed {new_id()}", tags=tag).id for tag in ("in", "out")]
    for _ in range(steps):
        with suppress(DoxaError):
            chance.choice(acts)(chance.choice(callers))


SEEDS = range(3)


@pytest.mark.slow
def test_a_rich_store_comes_back_whole(old, opened):
    new = opened("new", clock=next_day)
    furnish(old)
    file = exported(old)
    foreseen = new.import_files(file, dry_run=True)
    assert length(new) == 0
    done = load(new, file)
    assert done.added == foreseen.added > 0
    assert (done.problems, done.tombstones, done.sessions, done.known) == ([], 1, 2, 0)
    assert_same(old, new, file)
    assert texts(new.recall("which port", project="shop")) == texts(
        old.recall("which port", project="shop")
    )
    assert (new.reindex(), new.audit().judged, new.passports.all()) == (0, 0, [])
    assert "trellis" not in file.read_text("utf-8")
    assert new.ingest([Turn("Bo", "Again", ref="trellis")], project="shop").forgotten == 1
    assert new.sleep(session=new.sessions.latest("shop")[-1].id).staged == []
    assert set(Content.__struct_fields__) <= set(Stored.__struct_fields__)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_a_random_history_comes_back_in_instalments_and_only_once(opened, new, seed):
    old, chance, ids = opened("old", clock=Ticking(step=seed % 3)), random.Random(seed), []
    for _ in range(2):
        live(old, chance, 40, ids)
        file = exported(old)
        assert load(new, file).problems == []
    if seed % 3 == 0:
        old._context.clock.step = timedelta(minutes=1)
    assert_same(old, new, file)
    for store in (old, new):
        before = length(store)
        assert (load(store, file).problems, length(store)) == ([], before)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_part_of_a_random_history_keeps_its_statuses_and_names_nothing_else(old, opened, seed):
    chance, ids = random.Random(seed), []
    live(old, chance, 70, ids)
    old.forget(chance.sample(ids, 3), approved_by="Ana")
    everything = set(ids_in(exported(old)))
    for number, part in enumerate([{"tags": "in"}, {"project": None}, {"audience": "community"}]):
        file, new = exported(old, **part), opened(f"new{number}")
        gone = ids_in(file)
        assert load(new, file).problems == []
        assert {e: new.get(e).status for e in gone} == {e: old.get(e).status for e in gone}
        assert not [each for each in everything - set(gone) if each in file.read_text("utf-8")]
        for store in (old, new):
            before = length(store)
            assert (load(store, file).problems, length(store)) == ([], before)


def test_what_fell_through_a_withheld_memory_stays_fallen(old, new):
    names = ["Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot"]
    replaced, disputed = (old.learn(name, tags="in") for name in names[:2])
    false, stale = (old.learn(name) for name in names[2:4])
    built = old.learn("Built on sand", tags="in", depends_on=false.id)
    shaky = old.learn("Leaning over", tags="in", depends_on=stale.id)
    old.learn(names[4], supersedes=[replaced.id, stale.id])
    old.learn(names[5], contradicts=disputed.id)
    old.refute(false.id, reason="A private reason")
    load(new, file := exported(old, tags="in"))
    fallen = replaced, disputed, built, shaky
    assert statuses(new, *fallen) == ["superseded", "contested", "unsupported", "doubted"]
    assert "private" not in file.read_text()
    assert new.verify().ok
    assert all(new.why(each.id).memory.reason for each in fallen)
    new.restore(replaced.id)
    load(new, file)
    assert new.get(replaced.id).status == "active"


def test_a_whole_export_brings_the_links_that_a_part_left_out(old, new):
    first = old.learn("Tea at four")
    second = old.learn("Coffee at five", tags="in", supersedes=first.id)
    load(new, exported(old, tags="in"))
    load(new, exported(old))
    assert new.get(first.id).successor == second.id


def test_a_project_takes_its_sessions_and_no_other_projects_name(old, new):
    furnish(old)
    old.start_session("blog")
    file = exported(old, project="shop")
    assert (load(new, file).sessions, "blog" in file.read_text("utf-8")) == (2, False)
    assert new.recall("lunch")[0].project is None


def test_a_wider_audience_gets_no_author_origin_session_or_reason(old, new):
    old.start_session("skunkworks")
    open_ = {"classification": "public", "project": "skunkworks", "ref": "diary"}
    tip, slip = (old.learn(text, **open_) for text in ("Water is wet", "Ice is hot"))
    old.refute(slip.id, reason="My boss said so")
    old.learn("My own plan")
    for name in ("out.jsonl", "out.md", "out.csv"):
        assert old.spaces.export(name, audience="public", kind="fact").withheld == 1
        written = Path(name).read_text("utf-8")
        assert tip.text in written
        for word in ("skunkworks", "diary", "boss", "plan", old.session, '"author":"operator"'):
            assert word not in written
    load(new, "out.jsonl")
    assert (new.get(slip.id).status, new.get(tip.id).author) == ("refuted", "(anonymous)")


def test_a_file_erases_nothing_and_brings_back_nothing_forgotten(old, new):
    theirs, ours = old.learn("Their secret"), old.learn("Our secret")
    turn = Turn("Bo", "A spoken secret", ref="t1")
    new.forget(new.ingest([turn]).ids)
    load(new, exported(old))
    new.forget(ours.id)
    old.ingest([turn])
    old.learn(ours.text)
    old.refute(ours.id, reason="Our secret is out")
    old.forget(theirs.id)
    done = load(new, exported(old))
    assert (done.forgotten, done.still_held, done.problems) == (3, [theirs.id], [])
    assert [each["text"] for each in lines(exported(new)) if "secret" in str(each)] == [theirs.text]


@pytest.mark.slow
def test_an_interrupted_load_resumes_and_a_cut_file_is_noticed(old, opened, monkeypatch):
    new = opened("new", clock=next_day)
    furnish(old)
    file = exported(old)
    monkeypatch.setattr(load_export, "BATCH", 4)

    def interrupt(done, total):
        if length(new) > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(new, file, report=interrupt)
    assert load(new, file).known
    assert_same(old, new, file)
    data = file.read_bytes()
    Path("cut").write_bytes(data[: data.index(b'{"type":"forget"') + 30])
    other = opened("other")
    assert "cut off" in load(other, "cut").problems[-1].reason
    load(other, file)
    assert other.ingest([Turn("Bo", "Again", ref="trellis")], project="shop").forgotten == 1


def test_loaded_claims_wait_for_the_audit_and_carry_the_batch(old, new):
    theirs, ours = old.learn("The API runs on port 8080"), new.learn("The API runs on port 9090")
    started = ImportStarted(new_id(), "digest", new._context.stamp(), None, "personal")
    context = replace(new._context, batch=Event(started))
    load_export.reload(context, source_of(exported(old)))
    assert context.read(lambda view: view.added(view.row(theirs.id))).stamp.batch == started.id
    new.audit()
    assert statuses(new, theirs, ours) != ["active", "active"]
    with pytest.raises(AccessError):
        load(new.as_agent("ana"), exported(old))


def test_an_undone_load_can_be_made_again_without_what_was_forgotten(old, new):
    first, secret = old.learn("Tea at four"), old.learn("A secret")
    old.learn("Coffee at five", supersedes=first.id)
    done = new.import_files(file := exported(old))
    new.forget(secret.id)
    for _ in range(2):
        new.imports.undo(done.id)
        assert new.memories().total == 0
        done = new.import_files(file)
        assert (done.added, done.forgotten) == (2, 1)
        assert texts(new.memories().memories) == ["Coffee at five"]
    assert new.import_files(file).added == 0


def test_a_bad_line_costs_only_itself_and_what_rests_on_it(old, new):
    first = old.learn("First")
    second = old.learn("Second", supersedes=first.id)
    header, good, *rest = lines(exported(old))

    def memory(relation=None, target=None, **fields):
        own = new_id()
        links = [{"source": own, "relation": relation, "target": target}] if relation else []
        return good | {"id": own, "text": own, "links": links} | fields

    def revision(source, relation, target):
        deed = {name: good[name] for name in ("id", "author", "role", "recorded_at")}
        link = {"source": source, "relation": relation, "target": target}
        return deed | {"type": "revision", "act": "settle", "links": [link]}

    bad = [
        *("{", "[]", "null", '{"type":"passport"}', json.dumps(memory(confidence=float("nan")))),
        json.dumps(memory())[:-1] + ',"payload":{"body":' + "[" * 100_000,
        good,
        broken := memory(confidence=7),
        memory("depends_on", broken["id"]),
        memory("depends_on", first.id, space="public", classification="public"),
        *(memory(id="x"), memory(id=""), memory(text=" "), memory(text=None), memory(author="")),
        *(memory(text="\ud800"), memory(project="a\nb"), memory(tags=["x"] * 101), memory(typo=1)),
        *(memory(space="public"), memory(kind="entry"), memory(kind="note", session=new_id())),
        *(memory(kind="observation", text=text) for text in ("[]", "no", '{"a":NaN}', "[" * 9999)),
        memory(kind="constitution", text="domains: [a, a]"),
        *(memory(at="0001-01-01T00:00:00Z"), memory(recorded_at="8000-01-01T00:00:00Z")),
        revision(first.id, "supersedes", second.id),
        revision(second.id, "reinforces", first.id),
        revision(first.id, "reinforces", first.id),
        revision(first.id, "forgotten", first.id),
        revision(first.id, "staged", second.id),
        revision(first.id, "supports", new_id()),
    ]
    done = load(new, rewritten([header, good, rest[0], *bad, memory(text="Last"), rest[-1]]))
    assert [each.line for each in done.problems] == list(range(4, 4 + len(bad)))
    assert (done.skipped, texts(new.memories().memories)) == (len(bad), ["Last", "Second"])
    assert new.verify().ok


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_that_an_editor_saved_again_reads_alike(old, new, encoding):
    said = old.learn("Café\r\n☕ at nine ")
    text = exported(old).read_text("utf-8")
    Path("saved").write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert (load(new, "saved").problems, new.get(said.id).text) == ([], said.text)
    assert load_export.recognises("\ufeff" + text[:60])
    assert not load_export.recognises(json.dumps({"text": text}))


def test_a_newer_version_or_another_format_is_refused(old, new):
    old.learn("A fact")
    header, *rest = lines(exported(old))
    with pytest.raises(VersionError, match="version 3"):
        load(new, rewritten([header | {"version": 3}, *rest]))
    with pytest.raises(InputError, match="header"):
        load(new, rewritten(rest))
    assert length(new) == 0


def test_others_write_during_an_export_and_what_they_forget_does_not_go(old, opened):
    ids = old.ingest([Turn("Bo", f"Remark {n}") for n in range(600)]).ids
    rival = opened("old", settings={"lock_timeout": 1})

    def meanwhile(done, total):
        if done == 1:
            assert rival.observations.query("exported").total == 1
            assert not Path("out.jsonl").exists()
            rival.forget(ids[-1])

    assert old.spaces.export("out.jsonl", progress=meanwhile).ids == ids[:-1]
    assert "Remark 599" not in Path("out.jsonl").read_text()
    assert os.name != "posix" or Path("out.jsonl").stat().st_mode & 0o777 == 0o600
    load(new := opened("new"), "out.jsonl")
    assert "Forgotten by" in new.get(ids[-1]).reason


def test_an_export_that_fails_leaves_no_file(old):
    old.learn("A fact")

    def full(done, total):
        raise OSError(28, "No space left on device")

    with pytest.raises(StorageError, match="No space"):
        old.spaces.export("out.jsonl", progress=full)
    with pytest.raises(InputError, match="jsonl, markdown, csv"):
        old.spaces.export("out.xml", format="xml")
    assert list(Path().iterdir()) == []


HOSTILE = [
    "# Heading\n===\n\n    code\n- item\n1. one\n> quote\n---\n| a | b |\n|---|---|\n```\nend\\",
    "[a](http://x.test) ![b](x.png) <img src=x> <http://x.test> &amp; *c* _d_ `e` ~~f~~ snake_case",
    "[ref]: http://x.test",
    *("=1+1", "  +1", "-1", "@SUM(A1)", "\tTab", "\r=1", "'=1"),
]


def test_in_markdown_a_users_text_stays_text(plain):
    plain.ingest([Turn(None, text, tags=["*t*"]) for text in HOSTILE], project="<b>shop</b> #")
    plain.refute(plain.learn("Stale").id)
    rule = plain.as_agent("[ana](x)").learn("Be kind", kind="rule")
    plain.spaces.export("out.md")
    tokens = MarkdownIt("js-default", {"html": True}).parse(Path("out.md").read_text("utf-8"))
    inline = [token.children for token in tokens if token.type == "inline"]
    shown = [" ".join(" ".join(each.content for each in line).split()) for line in inline]
    assert {each.type for line in inline for each in line} == {
        *("text", "hardbreak", "em_open", "em_close")
    }
    assert {token.tag for token in tokens} == {"h1", "h2", "h3", "ul", "li", "p", ""}
    assert shown[:3] + shown[4:6] == [
        *("Memories", "Global memory", "Rule", "Project <b>shop</b> #", "Turn")
    ]
    assert shown[3] == f"Be kind active · {rule.at.date()} · by [ana](x) · id {rule.id}"
    assert [each.split(" active · ")[0] for each in shown[6:]] == [
        " ".join(text.split()) for text in HOSTILE
    ]


def test_a_listed_piece_keeps_the_heading_that_gives_it_its_sense(plain):
    Path("in.md").write_text("# Staging\n\n- Runs on port 8080\n", "utf-8")
    plain.import_files("in.md", project="shop")
    for name in ("out.md", "out.csv"):
        plain.spaces.export(name)
    assert "- Staging: Runs on port 8080" in Path("out.md").read_text("utf-8")
    plain.import_files("out.csv", project="copy")
    assert [each.heading for each in plain.memories(project="copy").memories] == ["Staging"]


def test_an_export_that_was_laid_out_anew_is_not_mistaken_for_a_table(old, new):
    old.learn("Lunch is free", project="shop")
    file = exported(old)
    as_array, commented = json.dumps(lines(file), indent=2), "// Mine\n" + file.read_text("utf-8")
    for text in (as_array, commented):
        Path("edited.json").write_text(text, "utf-8")
        with pytest.raises(InputError, match="one object a line"):
            new.import_files("edited.json")


def test_in_csv_no_cell_is_a_formula(plain):
    plain.ingest([Turn("=who", text, ref="+ref", tags=["@t"]) for text in HOSTILE], project="-p")
    plain.spaces.export(stream := io.BytesIO(), format="csv")
    assert stream.getvalue().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(stream.getvalue().decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in rows] == HOSTILE[:3] + ["'" + text for text in HOSTILE[3:]]
    assert [rows[0][name] for name in ("speaker", "ref", "tags", "project")] == [
        *("'=who", "'+ref", "'@t", "'-p")
    ]


def test_the_command_pipes_and_says_what_it_left_out(plain):
    plain.learn("Shop fact", project="shop")
    plain.learn("The exit is by the lift", space="crisis")
    piped = doxa("export", "-", "--all-projects")
    assert [json.loads(line).get("text") for line in piped.out.splitlines()[1:-1]] == ["Shop fact"]
    assert "The crisis space was left out" in piped.err
    assert "--all-projects takes everything" in doxa("export", "here.md").out
    assert doxa_json("export", "a.csv", "--project", "shop")["left_out"] == ["crisis"]


def test_an_export_that_declines_all_projects_holds_global_memory_alone(old):
    shared = old.learn("Lunch is at noon")
    old.learn("The till runs Linux", project="shop")
    assert old.spaces.export(io.BytesIO(), format="csv", all_projects=False).ids == [shared.id]


def test_markdown_says_which_claim_is_outdated(real):
    for said in ("I live in Derby", "I just moved to York, any gyms?"):
        real.ingest([Turn("user", said, conversation=said[:6])])
    real.spaces.export("out.md")
    assert "No longer true: I live in Derby" in Path("out.md").read_text("utf-8")
