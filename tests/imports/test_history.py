"""Reading an old sentence again is not saying it anew."""

import os
from pathlib import Path

import pytest

from doxa import Doxa
from tests.imports.importing import counts, current, unmarked, write
from tests.support import Calendar, git, repository

RULES = """\
# Shop

## Operations

- The API runs on port 8080
- Backups go to the north bucket
- Lunch is free on Fridays
- Ana leads the design team
"""


@pytest.mark.parametrize(
    ("earlier", "later", "day"),
    [
        ("memory/2026-03-04.md", "memory/2026-08-19.md", "2026-03-04"),
        ("journals/2021_02_26.md", "journals/2021_11_03.md", "2021-02-26"),
        ("20240105 notes.txt", "20240920 notes.txt", "2024-01-05"),
    ],
)
def test_a_file_is_dated_by_its_name(either, earlier, later, day):
    either.import_files(write(later, "- The API runs on port 9090\n"))
    either.import_files(write(earlier, "- The API runs on port 8080\n"))
    assert unmarked(either) == ["The API runs on port 9090"]
    found = either.memories(status=["active", "superseded"]).memories
    assert {f"{each.at:%F}" for each in found if "8080" in each.text} == {day}


def test_a_line_is_dated_by_git_and_outside_a_repository_by_its_file(plain, tmp_path):
    folder = repository(tmp_path / "shop")
    for day, text in (("2022-02-02", "- Lunch is free\n"), ("2023-03-03", "- The lift is old\n")):
        with (folder / "notes.md").open("a") as file:
            file.write(text)
        git(folder, "add", ".")
        git(folder, "commit", "--message=notes", f"--date={day}T12:00:00Z")
    os.utime(loose := write("loose.md", "- The pump is new\n"), (1.6e9, 1.6e9))
    plain.import_files(folder / "notes.md", loose)
    assert {each.text: f"{each.at:%F}" for each in plain.memories().memories} == {
        "Lunch is free": "2022-02-02",
        "The lift is old": "2023-03-03",
        "The pump is new": "2020-09-13",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", RULES.replace("Operations", "Running it")),
        ("AGENTS.md", RULES),
        ("CLAUDE.md", RULES.replace("- ", "* ").replace("\n", "\r\n")),
        ("docs/handbook.md", RULES + "- The lift is old\n"),
    ],
    ids=["heading renamed", "copied", "restyled", "copied and extended"],
)
def test_corrections_stand_wherever_the_old_sentence_moves(either, name, text):
    either.import_files(write("CLAUDE.md", RULES))
    either.correct(either.recall("API port")[0].id, "The API runs on port 9090")
    either.refute(either.recall("north bucket")[0].id, "There is no such bucket")
    either.forget(either.recall("Ana leads")[0].id)
    foreseen = either.import_files(write(name, text), dry_run=True)
    done = either.import_files(name)
    either.audit(everything=True)
    assert current(either) - {"The lift is old"} == {
        "The API runs on port 9090",
        "Lunch is free on Fridays",
    }
    assert (counts(foreseen), done.stale) == (counts(done), 2)
    assert f"{Path(name).name} is out of date" in str(done.notices)


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_arriving_later_is_not_being_newer(tmp_path, ending):
    with Doxa(tmp_path / "a", clock=Calendar("2025-01-01")) as first:
        first.learn("Logs are kept 30 days")
        first.spaces.export(file := tmp_path / f"a.{ending}", format=ending)
    with Doxa(tmp_path / "b", clock=(clock := Calendar("2025-02-01"))) as second:
        second.learn("Logs are kept 90 days")
        clock.day = "2025-03-01"
        second.import_files(file)
        second.audit(everything=True)
        assert current(second) == {"Logs are kept 90 days"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "text,status\nLunch is free,active\nThe lift is old,deleted\n"),
        ("a.csv", "text,State\nLunch is free,\nThe lift is old,Obsolete\n"),
        ("a.md", "- Lunch is free\n- ~~The lift is old~~\n"),
        ("a.md", "- Lunch is free %% The lift is old %%\n\n%%\n- The pump is new\n%%\n"),
    ],
)
def test_what_a_file_withdraws_is_not_current(plain, name, text):
    plain.import_files(write(name, text))
    assert current(plain) == {"Lunch is free"}


def test_a_deleted_file_is_retired_and_a_renamed_one_is_followed(either):
    write("notes/old.md", "- The lift is old\n")
    write("notes/rules.md", RULES)
    either.import_files("notes")
    lunch = either.recall("lunch")[0].id
    Path("notes/old.md").unlink()
    Path("notes/rules.md").rename("notes/handbook.md")
    foreseen, done = either.import_files("notes", dry_run=True), either.import_files("notes")
    assert counts(foreseen) == counts(done) == {"known": 4, "retired": 1}
    assert (len(current(either)), either.get(lunch).status) == (4, "active")
    write("notes/handbook.md", RULES.replace("- Lunch is free on Fridays\n", ""))
    assert either.import_files("notes").retired == 1
    assert "Lunch is free on Fridays" not in current(either)


@pytest.mark.parametrize(("name", "header"), [("a.csv", "text\n"), ("a.txt", "")])
def test_a_forgotten_row_stays_so_when_rows_move(plain, name, header):
    plain.import_files(write(name, f"{header}Lunch is free\nThe lift is old\n"))
    plain.forget(plain.recall("lunch")[0].id)
    done = plain.import_files(
        write(name, f"{header}The pump is new\nLunch is free\nThe lift is old\n")
    )
    assert (current(plain), done.forgotten) == ({"The pump is new", "The lift is old"}, 1)


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_doxas_own_export_brings_nothing_forgotten_back(plain, tmp_path, ending):
    gone, kept = plain.learn("Lunch is free"), plain.learn("The lift is old")
    plain.spaces.export(file := tmp_path / f"all.{ending}", format=ending)
    plain.forget(gone.id)
    plain.import_files(file)
    assert current(plain) == {kept.text}
