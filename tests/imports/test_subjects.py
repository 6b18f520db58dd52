"""Like statements about different things all stand, and each is found by its subject."""

import pytest

from doxa import Doxa
from tests.imports.importing import counts, current, unmarked, write
from tests.support import FakeEmbedder, FakeStance

MONTHS = "March", "June", "September", "December"
FIRMS = [f"{a}{b}" for a in ("Al", "Bor", "Cam", "Dun", "El") for b in ("dex", "via", "ton", "ica")]


@pytest.mark.parametrize(
    ("header", "row", "separator"),
    [
        ("customer,note", "{},The contract ends in {}", ","),
        ("text,site,floor", "The boiler is serviced in {1},{0},2", ";"),
    ],
)
def test_every_row_of_a_table_stands_and_is_found_by_its_other_cells(
    either, header, row, separator
):
    rows = [row.format(firm, MONTHS[n % 4]) for n, firm in enumerate(FIRMS)]
    file = write("table.csv", "\r\n".join([header, *rows]).replace(",", separator))
    foreseen, done = either.import_files(file, dry_run=True), either.import_files(file)
    assert counts(foreseen) == counts(done) == {"added": 20}
    assert len(unmarked(either)) == 20
    for n, firm in enumerate(FIRMS):
        hit = either.recall(f"When is it for {firm}?")[0]
        assert firm in hit.attributes.values()
        assert hit.text.endswith(MONTHS[n % 4])
    assert "Elica" in either.context("When is it for Elica?", budget=400).text


def test_a_large_table_needs_no_judge():
    rows = "".join(f"Firm{n},The contract ends in {MONTHS[n % 4]}\n" for n in range(300))
    with Doxa(embedder=FakeEmbedder(), stance=(judge := FakeStance())) as memory:
        memory.import_files(write("table.csv", f"customer,note\n{rows}"))
        assert (len(unmarked(memory)), judge.calls) == (300, [])


@pytest.mark.parametrize(
    "files",
    [
        {"Marta.md": "- Birthday is 3 May", "Tobias.md": "- Birthday is 19 October"},
        {"billing.txt": "It runs on port 8080", "search.txt": "It runs on port 9090"},
        {"staging.csv": "key,value\nport,8080", "production.csv": "key,value\nport,9090"},
    ],
)
def test_a_files_name_is_the_subject_of_what_it_says(either, files):
    for name, text in files.items():
        either.import_files(write(name, text))
    assert len(unmarked(either)) == 2
    for name, text in files.items():
        assert either.recall(f"{name.partition('.')[0]} birthday port")[0].text[-3:] == text[-3:]


@pytest.mark.parametrize(
    ("name", "sentence"),
    [("customer", "The contract ends in {}"), ("tenant_id", "The next audit is in {}")],
)
def test_attributes_keep_like_sentences_apart_and_one_subject_still_changes(either, name, sentence):
    def learn(month, subject):
        return either.learn(sentence.format(month), attributes={name: subject})

    first, _, same = learn("March", "Acme"), learn("June", "Borvia"), learn("March", "Camton")
    assert (len(unmarked(either)), same.outcome) == (3, "added")
    learn("December", "Acme")
    assert either.get(first.id).status != "active" or either.get(first.id).outdated
    assert unmarked(either) == sorted(map(sentence.format, ("March", "June", "December")))


@pytest.mark.parametrize(
    "text",
    [
        "| Service | Port |\n|---|---|\n| web | 8080 |\n| admin | 9090 |\n| jobs | 7070 |\n",
        "## Kickoff\n\n**Date**: 3 May 2024\n\n## Review\n\n**Date**: 9 June 2024\n",
        "## Linux\n\n- Caching is on\n\n## Windows\n\n- Caching is off\n",
    ],
)
def test_a_file_never_disputes_itself_even_in_an_audit(either, text):
    done = either.import_files(write("notes.md", text))
    either.audit(everything=True)
    assert (len(unmarked(either)), either.disputes()) == (done.added, [])


def test_a_row_is_shown_with_its_header(plain):
    rows = "".join(f"| service{n} | {8000 + n} | team{n} |\n" for n in range(200))
    plain.import_files(write("notes.md", f"| Service | Port | Owner |\n|---|---|---|\n{rows}"))
    shown = plain.context("service150").text
    assert all(word in shown for word in ("Port", "8150", "Owner", "team150"))


def test_a_file_that_repeats_an_earlier_memory_is_not_judged_against_itself(plain):
    plain.learn("Caching is off")
    plain.import_files(write("notes.md", "- Caching is off\n- Caching is on\n"))
    plain.audit(everything=True)
    assert current(plain) == {"Caching is off", "Caching is on"}


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_doxas_own_export_keeps_projects_apart(either, tmp_path, ending):
    either.learn("The API runs on port 8080", project="shop")
    either.learn("The API runs on port 9090", project="farm")
    either.spaces.export(file := tmp_path / f"all.{ending}", format=ending)
    with Doxa(tmp_path / "other") as other:
        other.import_files(file)
        assert [unmarked(other, project=name) for name in ("shop", "farm")] == [
            ["The API runs on port 8080"],
            ["The API runs on port 9090"],
        ]


def test_no_imported_file_crowds_out_the_others_or_what_was_said_in_wake(plain):
    plain.learn("Ask before you deploy", kind="rule")
    for name in ("AGENTS.md", "CLAUDE.md"):
        orders = "".join(f"- Always water plant {n} in {name[:-3]}\n" for n in range(100))
        plain.import_files(write(name, orders))
    shown = plain.wake(budget=1500).text
    assert all(words in shown for words in ("deploy", "plant 0 in AGENTS", "plant 0 in CLAUDE"))
