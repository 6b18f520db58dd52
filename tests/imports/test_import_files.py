import json
import os
import zipfile
from pathlib import Path

import pytest

from doxa import AccessError, Doxa, InputError
from tests.imports.importing import counts, current, write
from tests.support import FakeEmbedder, doxa, doxa_json, repository, statuses, texts

NOTES = """\
# Shop

## Ops

- The API runs on port 8080
- Backups go to the north bucket
- Lunch is free

## People

- Ana leads the design team
"""


def record(number, title, status):
    body = f"## Status\n\n{status}\n\n## Decision\n\nWe will use {title}.\n"
    return write(
        f"adr/000{number}-x.md", f"# {number}. {title}\n\nDate: 2020-0{number}-01\n\n{body}"
    )


def test_a_piece_keeps_its_heading_file_and_line_and_is_found_by_them(plain):
    assert counts(plain.import_files(write("notes.md", NOTES))) == {"added": 4}
    [hit] = plain.recall("people", 1)
    assert (hit.text, hit.heading, hit.ref) == (
        "Ana leads the design team",
        "Shop > People",
        "notes.md:11",
    )
    assert plain.learn("The API now runs on port 9090").outcome == "superseded"
    assert counts(plain.import_files("notes.md")) == {"known": 4}
    assert "The API runs on port 8080" not in current(plain)


@pytest.mark.parametrize(("name", "notes"), [("notes.md", 1000), ("notes.txt", 100)])
@pytest.mark.slow
def test_importing_the_same_notes_ten_times_adds_nothing_after_the_first(name, notes, home):
    mark = "- " * name.endswith("md")
    write(name, "".join(f"{mark}Item w{n}x is in bin b{n}y\n" for n in range(notes)))
    sizes = set()
    with Doxa(settings={"judge_nominees": 1}) as memory:
        for _ in range(10):
            done = memory.import_files(name)
            sizes.add(
                (
                    memory.verify().events,
                    memory.memories().total,
                    sum(f.stat().st_size for f in home.rglob("*.db*")),
                )
            )
        assert (len(sizes), done.id, counts(done)) == (1, None, {"known": notes})


def test_an_edited_line_supersedes_and_a_removed_one_is_retired(plain):
    plain.import_files(write("notes.md", NOTES))
    before = {each.text: each for each in plain.memories().memories}
    edited = (
        NOTES.replace("north", "large east")
        .replace("- Lunch is free\n", "")
        .replace("## Ops\n\n", "## Ops\n\n- Logs are kept\n")
    )
    foreseen = plain.import_files(write("notes.md", edited), dry_run=True)
    assert current(plain) == set(before)
    expected = {"added": 2, "known": 2, "superseded": 1, "retired": 1}
    assert counts(foreseen) == counts(plain.import_files("notes.md")) == expected
    assert statuses(plain, before["Backups go to the north bucket"], before["Lunch is free"]) == [
        "superseded",
        "expired",
    ]
    assert counts(plain.import_files("notes.md")) == {"known": 4}
    plain.import_files(write("notes.md", NOTES))
    assert current(plain) == set(before)
    assert (plain.import_files(write("notes.md", "")).retired, current(plain)) == (4, set())


def test_a_line_is_retired_only_when_nobody_else_has_said_it(plain):
    plain.import_files(write("a.md", NOTES), write("b.md", "# Other\n\n- Lunch is free\n"))
    plain.learn("Ana leads the design team")
    plain.as_agent("bo").import_files(write("a.md", "# Shop\n"))
    assert len(current(plain)) == 4
    plain.import_files("a.md")
    assert current(plain) == {"Lunch is free", "Ana leads the design team"}
    plain.import_files(write("b.md", "# Other\n"))
    assert current(plain) == {"Ana leads the design team"}


def test_a_file_is_the_same_in_a_clone_and_another_in_another_repository(plain, tmp_path):
    for name, remote, said in (
        ("a", "one", "Lunch is free"),
        ("b", "two", "Tea is hot"),
        ("c", "one", "Logs are kept"),
    ):
        folder = repository(tmp_path / name, f"https://example.com/{remote}.git")
        plain.import_files(write(folder / "CLAUDE.md", f"# Notes\n\n- {said}\n"))
    assert current(plain) == {"Tea is hot", "Logs are kept"}


def test_an_old_file_does_not_replace_what_was_learned_since(plain):
    plain.learn("The API runs on port 9090")
    os.utime(write("notes.md", NOTES), (1e9, 1e9))
    plain.import_files("notes.md")
    assert texts(plain.recall("API port", 1)) == ["The API runs on port 9090"]


def test_a_forgotten_piece_stays_out_though_its_line_moves(plain):
    plain.import_files(write("notes.md", NOTES))
    plain.forget_where(matching="north bucket")
    done = plain.import_files(
        write("notes.md", NOTES.replace("- The API", "- Logs are kept\n- The API"))
    )
    assert (counts(done), done.problems[0].line) == ({"added": 1, "known": 3, "forgotten": 1}, 7)
    assert plain.import_files("notes.md", revive=True).added == 1


def test_decision_records_supersede_each_other_in_any_order(plain):
    record(1, "flat DNS zones", "Superseded by [3](0003-x.md)")
    record(2, "small subnets", "Partly superseded")
    assert plain.import_files("adr").problems[0].file.endswith("0001-x.md")
    assert plain.memories().total == 1
    record(3, "delegated DNS zones", "Accepted")
    record(4, "a mainframe", "Deprecated")
    assert plain.import_files("adr").superseded == 1
    for _ in ("as imported", "with the successor edited"):
        assert sorted(each.at.month for each in plain.memories(kind="decision").memories) == [2, 3]
        assert "delegated" in plain.recall("flat DNS zones")[0].text
        record(3, "delegated DNS zones", "Accepted by all")
        plain.import_files("adr")
    assert counts(plain.import_files("adr")) == {"known": 4}


def test_a_graph_keeps_its_authors_and_links(plain):
    said = {
        "q": ("question", "Which port?"),
        "a": ("claim", "Low ports need root"),
        "b": ("claim", "Any port will do"),
        "c": ("claim", "Run it as root"),
    }
    nodes = [
        {"id": n, "type": kind, "text": text, "created_by": f"agent {n}", "created_at": 1.7e9}
        for n, (kind, text) in said.items()
    ]
    edges = [
        {"type": how, "src": a, "dst": b}
        for a, how, b in [
            ("a", "answers", "q"),
            ("b", "contradicts", "a"),
            ("c", "depends_on", "a"),
        ]
    ]
    plain.import_files(write("graph.json", json.dumps({"edges": edges, "nodes": nodes, "log": []})))
    events, [hot] = plain.verify().events, plain.contention()
    assert (hot.question.author, hot.disputes) == ("agent q", 1)
    assert (plain.import_files("graph.json").known, plain.verify().events) == (4, events)
    [premise] = plain.memories(author="agent a").memories
    assert "Run it as root" in texts(plain.refute(premise.id).affected)
    plain.as_agent("bo").import_files("graph.json", project="other")
    assert plain.memories(project="other", author="bo").total == 4


def test_a_list_of_facts_is_masked_and_only_its_keys_replace_each_other(plain):
    line = '{"text": "The API runs on port %d", "key": "port"}\n'
    ports = "".join(line % port for port in (8080, 9090, 8080))
    secret = '{"text": "Use DB_PASSWORD=hunter2hunter2"}\n'
    done = plain.import_files(write("facts.txt", secret + ports))
    assert (counts(done), "Masked" in str(done.notices)) == ({"added": 4, "superseded": 2}, True)
    assert current(plain) == {"The API runs on port 8080", "Use DB_PASSWORD=[secret]"}
    assert counts(plain.import_files(Path("facts.txt").rename("moved.txt"))) == {"known": 4}


def test_the_memories_of_two_users_do_not_correct_each_other(plain):
    held = [
        {"id": user, "memory": f"Lives in {city}", "user_id": user}
        for user, city in (("a", "Paris"), ("b", "Rome"), ("c", "Rome"))
    ]
    assert counts(plain.import_files(write("mem0.json", json.dumps({"results": held})))) == {
        "added": 3
    }


def test_the_observations_of_one_entity_are_not_rivals(plain):
    seen = ["Senior engineer", "Marathon runner", "Likes tea", "Speaks French"]
    entity = {"name": "Ines", "entityType": "person", "observations": seen}
    assert counts(plain.import_files(write("memory.jsonl", json.dumps(entity)))) == {"added": 5}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("stock.csv", "sku, qty\nA1, 2\nB2, 4\n", "No column"),
        ("stock.csv", "sku\nA1\nB2\n", "unknown.*chatgpt"),
        ("stock", "sku,qty\nA1,2\n", "unknown"),
        ("notes.txt", '<?xml version="1.0"?>\n<note>Ana likes tea</note>\n', "unknown"),
        ("compose", "name: app\nservices:\n  web:\n    image: nginx\n", "unknown"),
        ("tool", "import os\n\ndef main():\n    print(os.name)\n", "unknown"),
        ("tool.py", "x = 1 + 2\n", "unknown"),
    ],
)
def test_what_is_not_prose_is_not_taken_for_facts_unless_the_user_says_so(
    plain, name, content, message
):
    with pytest.raises(InputError, match=message):
        plain.import_files(write(name, content))
    assert plain.import_files(name, format="text").added


def test_an_attribute_in_a_table_may_have_several_values(plain):
    table = "subject,attribute,value\nAna,skill,Python\nAna,skill,Go\n"
    plain.import_files(write("people.csv", table))
    assert len(current(plain)) == 2


def test_a_bad_note_of_a_session_costs_only_itself(plain):
    notes = "- {timestamp: 03/04/2025, content: Begun}\n- {text: Lost}\n- content: Done\n"
    done = plain.import_files(write("s1.yaml", f"session_id: s1\nnotes:\n{notes}"))
    assert (done.added, [each.line for each in done.problems]) == (1, [3, 4])
    assert "--day-first" in done.problems[0].reason
    assert plain.import_files("s1.yaml", day_first=True).added == 1


def test_a_dry_run_says_what_it_would_mask(plain):
    done = plain.import_files(write("a.txt", "The password is hunter2xyz99\n"), dry_run=True)
    assert any("Masked" in notice for notice in done.notices)


def test_the_type_of_a_block_may_be_in_any_letter_case(plain):
    message = {"role": "User", "content": [{"type": "Text", "text": "Hello there"}]}
    plain.import_files(write("chat.json", json.dumps([message])))
    assert current(plain) == {"Hello there"}


def test_a_problem_names_its_file_once(plain):
    with pytest.raises(InputError, match=r"a\.txt: It does not start with the header"):
        plain.import_files(write("a.txt", "Ana likes tea\n"), format="doxa")


def test_the_same_words_under_two_headings_are_two_facts(plain):
    notes = "# Staging\n\n- Runs on port 80\n\n# Production\n\n- Runs on port 80\n"
    assert counts(plain.import_files(write("notes.md", notes))) == {"added": 2}
    assert plain.recall("production port")[0].heading == "Production"


def test_a_folder_or_archive_of_mixed_files_costs_only_its_bad_parts(plain):
    write("in/notes.md", NOTES)
    write("in/chat.jsonl", '{"role": "user", "content": "Hi"}\n{broken\n')
    write("in/run.py", "# A comment\nprint(1)\n")
    write("in/package.json", '{"name": "shop"}')
    write("in/persona.yaml", "name: Ada\naleph: Keep the shop running\n")
    write("in/sessions/s1.yaml", "session_id: s1\nnotes:\n  - content: Half done\n")
    with zipfile.ZipFile("in.zip", "w") as archive:
        for file in Path("in").rglob("*"):
            archive.write(file)
    for path in ("in", "in.zip"):
        with Doxa(persona=path) as memory:
            foreseen = memory.import_files(path, dry_run=True)
            assert memory.verify().events == 0
            done = memory.import_files(path)
            assert counts(foreseen) == counts(done) == {"added": 8, "skipped": 2}
            assert ([each.line for each in done.problems], done.ignored) == ([2, None], 1)
            assert memory.constitution.get().version == 1
            assert counts(memory.import_files(path)) == {"known": 8, "skipped": 2}
    for paths, options, cause in (
        (["in/package.json"], {}, "unknown.*claude-code.*markdown"),
        (["in"], {"format": "docx"}, "not a format.*claude-code"),
        (["in", "missing.md"], {}, "missing.md"),
        (["in"], {"dryrun": True}, "not an option"),
        ([], {}, "Give a file"),
    ):
        with pytest.raises(InputError, match=cause):
            plain.import_files(*paths, **options)
    assert plain.verify().events == 0


def test_an_interrupted_import_resumes_and_is_undone_whole(memory, monkeypatch):
    monkeypatch.setattr("doxa.imports.write_statements.BATCH", 2)
    old = memory.learn("The API runs on port 8080")
    write(
        "facts.txt", "The API runs on port 9090\nLunch is free\nThe lift is old\nThe pump is new\n"
    )

    class Interrupted(FakeEmbedder):
        def embed(self, texts):
            if "lift" in str(texts):
                raise KeyboardInterrupt
            return super().embed(texts)

    with Doxa(embedder=Interrupted()) as first, pytest.raises(KeyboardInterrupt):
        first.import_files("facts.txt")
    [begun] = memory.imports.all()
    done = memory.import_files("facts.txt")
    assert (begun.state, done.id, counts(done)) == (
        "unfinished",
        begun.id,
        {"added": 2, "known": 2},
    )
    said_too = memory.as_agent("ana").learn("Lunch is free")
    foreseen, undone = memory.imports.undo(done.id, dry_run=True), memory.imports.undo(done.id)
    assert (foreseen.erased, undone.restored, undone.kept) == (
        undone.erased,
        [old.id],
        [said_too.id],
    )
    assert current(memory) == {old.text, said_too.text}
    assert ([each.state for each in memory.imports.all()], memory.verify().ok) == (["undone"], True)
    assert memory.import_files("facts.txt").added == 3


def test_undoing_an_edit_puts_the_earlier_edition_back(plain):
    plain.import_files(write("notes.md", NOTES))
    before = current(plain)
    edited = NOTES.replace("north", "east").replace("- Lunch is free\n", "")
    plain.imports.undo(plain.import_files(write("notes.md", edited)).id)
    assert current(plain) == before
    assert counts(plain.import_files(write("notes.md", NOTES))) == {"known": 4}


def test_undoing_brings_back_nothing_that_has_changed_again_since(plain):
    plain.learn("The API runs on port 8080")
    done = plain.import_files(write("facts.txt", "The API runs on port 9090\n"))
    plain.learn("The API runs on port 7070")
    with pytest.raises(AccessError):
        plain.as_agent("ana").imports.undo(done.id)
    plain.imports.undo(done.id)
    assert current(plain) == {"The API runs on port 7070"}


@pytest.mark.slow
def test_what_is_piped_gives_the_same_as_from_a_file():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write(record(1, "flat zones", "Superseded by [2](0002-x.md)"))
        archive.write(record(2, "delegated zones", "Accepted"))
        archive.writestr("a.md", "- The API runs on port 8080\n- The API runs on port 9090\n")
    done = doxa_json("import", "-", stdin=Path("all.zip").read_bytes())
    assert (done["added"], done["superseded"], done["contested"]) == (4, 1, 0)
    with Doxa() as memory:
        [standing] = memory.memories(kind="decision").memories
        [old] = memory.why(standing.id).predecessors
    assert "flat zones" in old.text


@pytest.mark.slow
def test_the_commands():
    done = doxa_json("import", "-", stdin=NOTES.encode())
    assert (done["formats"], done["added"]) == ({"markdown": 1}, 4)
    assert (
        "Added 0 to global memory; 4 already known" in doxa("import", "-", stdin=NOTES.encode()).out
    )
    assert "[finished] 4 memories" in doxa("imports").out
    exported = doxa("export", "-").stdout
    assert "Added 0 to the exported projects" in doxa("import", "-", stdin=exported).out
    assert "--yes" in doxa("imports", "--undo", done["id"]).err
    assert "Erased 4" in doxa("imports", "--undo", done["id"], "--yes").out
