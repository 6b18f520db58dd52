import io
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.core.errors import InputError
from doxa.formats.base import Document, Hints, ImportedStatement, Source, Tie
from doxa.formats.documents import FORMATS

READERS = {each.name: each.read for each in FORMATS}
NOTES = """\
# Café

The till runs on port 7000.

## Testing

- Run the linter first
  - It takes a minute
- Fixtures live in `data/`

Start the mock bank with:

```sh
# not a heading
• bank --mock
```

| Suite | Time |
|---|---|
| unit | 2 s |

---
<!-- a comment

over lines -->
![plan](plan.png)

- [Rota](rota.md)

## Releases

Never ship on Friday. <!-- ask Ana -->

**Why:** nobody is on call.
"""


def source(text, name, *, named=True):
    data = text if isinstance(text, bytes) else text.encode()
    return Source(name, name, len(data), lambda: io.BytesIO(data), None, named)


def recognised(text, name, **options):
    file = source(text, name, **options)
    return next((each.name for each in FORMATS if each.recognises(text, file)), None)


def read(text, name="notes.md", as_format="markdown", **hints):
    return [item for _, item in READERS[as_format](source(text, name), Hints(**hints))]


def texts(text, name="notes.md"):
    return [claim.statement.text for claim in read(text, name)]


def record(status="Accepted", day="2021-05-20", body="We queue orders."):
    return (
        f"# 4. Queues\n\nDate: {day}\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nOrders get lost.\n\n## Decision\n\n{body}\n"
    )


def decided(text, name="adr/0004-queues.md", **hints):
    assert recognised(text, name) == "adr"
    return read(text, name, "adr", **hints)


def tie(new, old):
    return Tie(f"adr#{new}", "supersedes", f"adr#{old}")


def test_notes_are_cut_at_their_structure():
    claims = read(NOTES)
    assert [(c.statement.ref, c.heading, c.statement.text) for c in claims] == [
        ("notes.md:3", "Café", "The till runs on port 7000."),
        ("notes.md:7", "Café > Testing", "Run the linter first\n- It takes a minute"),
        ("notes.md:9", "Café > Testing", "Fixtures live in `data/`"),
        (
            "notes.md:11",
            "Café > Testing",
            "Start the mock bank with:\n```sh\n# not a heading\n• bank --mock\n```",
        ),
        ("notes.md:20", "Café > Testing", "Suite: unit; Time: 2 s"),
        ("notes.md:32", "Café > Releases", "Never ship on Friday.\n\n**Why:** nobody is on call."),
    ]
    assert claims[2].place == "notes.md#Café > Testing#2"
    assert {(c.statement.kind, c.statement.at) for c in claims} == {("fact", None)}


@pytest.mark.parametrize(
    "saved",
    [
        NOTES.encode("utf-8-sig"),
        NOTES.encode("utf-16"),
        NOTES.encode("cp1252"),
        NOTES.replace("\n", " \r\n").replace("heading ", "heading").replace("mock \r", "mock\r"),
        NOTES.replace("# Café\n\n", "Café\n====\n").replace("## Testing\n\n", "Testing\n---\n"),
        NOTES.replace("  - ", "\t*\t").replace("\n- ", "\n+ "),
        NOTES.replace("  - ", "  ◦ ").replace("\n- ", "\n•\t"),
        NOTES.replace("- R", "-\xa0R").replace("# T", "#\xa0T").replace("port ", "port\xa0"),
    ],
    ids=range(8),
)
def test_notes_as_people_save_them_give_the_same_pieces(saved):
    assert read(saved) == read(NOTES)


def test_editing_a_line_changes_only_its_piece():
    pairs = zip(read(NOTES), read(NOTES.replace("data/", "tests/data/")), strict=True)
    [(old, new)] = [(old, new) for old, new in pairs if old != new]
    assert old.place == new.place


def test_a_short_list_stays_with_its_lead_in_and_a_long_one_repeats_it():
    assert texts("We deploy to:\n\n* Oslo\n* Lima") == ["We deploy to:\n- Oslo\n- Lima"]
    items = [f"- region number {number}, which has three zones" for number in range(30)]
    assert texts("We deploy to:\n" + "\n".join(items)) == [f"We deploy to:\n{i}" for i in items]


def test_an_item_under_a_forbidding_heading_does_not_say_its_opposite():
    text = "## Never\n\n- Push to main\n- Don't rebase\n\nEdit the lock file.\n\nUse forks instead."
    assert texts(text) == [
        "Never:\n- Push to main",
        "Don't rebase",
        "Never:\nEdit the lock file.",
        "Use forks instead.",
    ]


def test_a_long_run_is_split_without_loss_and_an_edit_moves_no_cut():
    prose = " ".join(f"Shelf {number} holds the jars of that year." for number in range(200))
    before, after = (
        texts(prose),
        texts(prose.replace(" 77 holds the", " 77 holds two")),
    )
    assert " ".join(before) == prose
    assert max(map(len, before)) <= 700
    assert len(set(after) - set(before)) == 1
    code = texts("Seed it:\n```sql\n" + "".join(f"INSERT {n};\n" for n in range(300)) + "```")
    assert len(code) > 3
    assert all(part.startswith("Seed it:\n```sql\nINSERT") for part in code)


def test_lines_that_stand_alone_are_pieces_and_wrapped_lines_are_not():
    assert texts("Use tabs\nWrite tests", ".cursorrules") == ["Use tabs", "Write tests"]
    assert len(texts("The till was bought in\nOslo last year.")) == 1


def test_tags_around_markdown_do_not_hide_it():
    assert texts("<rules>\n- Use tabs\n- Use `<!-- x -->`\n</rules>") == [
        "Use tabs",
        "Use `<!-- x -->`",
    ]


@pytest.mark.parametrize("name", ["CLAUDE.md.sample", "a/AGENTS.md", ".cursorrules", "ui.mdc"])
def test_orders_in_an_instruction_file_are_rules(name):
    kinds = {
        "Use tabs": "rule",
        "**Style:** prefer short names": "rule",
        "Commits must be signed": "rule",
        "When tests fail, stop and say so": "rule",
        "Build output goes to dist": "fact",
        "Test runner: pytest": "fact",
        "The API is in Go": "fact",
    }
    claims = read("".join(f"- {text}\n" for text in kinds), name)
    assert {claim.statement.text: claim.statement.kind for claim in claims} == kinds


@pytest.mark.parametrize(
    "matter",
    [
        "---\nname: Pacing\ntype: feedback\ntags: [a, b]\ndate: 2024-03-21\n---",
        "---\nTitle: Pacing\nmetadata:\n  type: feedback\ntags:\n- a\n- b\ndate: 21/03/2024\n---",
        "---\nglobs: *.ts\nname: Pacing\ntype: feedback\ntags: a, b\ndate: 21 March 2024\n---",
        '+++\ntitle = "Pacing"\nkind = "rule"\ntags = ["a", "b"]\ndate = 2024-03-21\n+++',
    ],
)
def test_front_matter_gives_the_heading_kind_tags_and_date(matter):
    [claim] = read(f"{matter}\nShort replies suit Ana.")
    said = claim.statement
    assert (claim.heading, said.kind, said.tags) == ("Pacing", "rule", ["a", "b"])
    assert (said.at.date(), said.text) == (date(2024, 3, 21), "Short replies suit Ana.")


@pytest.mark.parametrize(
    ("matter", "cause"),
    [
        ("name: [x\n}{ oops\n---", "not `name: value`"),
        ("name: x", "no end"),
        ("date: 03/04/2025\n---", "--day-first"),
    ],
)
def test_broken_front_matter_costs_only_itself(matter, cause):
    error, claim = read(f"---\n{matter}\n\nTea is free.")
    assert cause in str(error)
    assert claim.statement.text == "Tea is free."


def test_a_file_cannot_declare_an_axiom():
    assert read("---\ntype: axiom\n---\nTea is free.")[0].statement.kind == "fact"


def test_a_long_path_of_headings_keeps_its_end():
    [claim] = read(f"# {'a' * 300}\n## Last\nTea is free.")
    assert len(claim.heading) == 256
    assert claim.heading.endswith("a > Last")


@pytest.mark.parametrize(
    "text",
    ["x" * 4_000_001, "\n" * 50_001, ">" * 999, "- " * 999 + "x", "> # a\nb\n" * 2000, "a|" * 999],
    ids=range(6),
)
def test_a_document_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="limit"):
        read(text)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (NOTES, "-", "markdown"),
        (NOTES, "notes.txt", "markdown"),
        ("Tea is free.", "CLAUDE.md.sample", "markdown"),
        ("Tea is free.\nCoffee is not.\n", "facts.txt", None),
        ("1. Tea is free.\n2. Coffee is not.\n", "-", None),
        ("# settings\nname: shop\nports:\n- 80\n- 443\n", "-", None),
        ("# Start here\nimport os\n", "run.py", None),
        ("# Plan\n\n## Status\n\nDraft\n\n## Steps\n\nBuy tea.", "plan.md", "markdown"),
        ("# Decisions\n\n- [Queues](0004-queues.md)\n", "adr/README.md", "markdown"),
        (record(), "-", "adr"),
        ("# mine\nname: Ada\naleph: To count\n", "-", "tur-persona"),
        ("session_id: s1\nnotes:\n- content: x\n", "s1.yaml", "tur-session"),
        ("name: CI\non: push\npurpose: test\n", "ci.yaml", None),
        ("---\nname: Ada\npurpose: To count\n---\nTea is free.\nSo is milk.", "-", "markdown"),
    ],
)
def test_a_format_is_recognised_by_content_and_then_by_name(text, name, expected):
    assert recognised(text, name) == expected


def test_a_comment_in_a_file_found_in_a_folder_is_not_a_heading():
    assert recognised("# Build output\ndist\n", "excludes", named=False) is None


def test_a_tur_file_is_handed_over_whole():
    text = "name: Zoë\n\naleph: |\n  To count\n"
    saved = text.replace("\n", "\r\n").encode("utf-16")
    assert read(saved, "p.yaml", "tur-persona") == [Document("persona", text)]


def test_a_record_is_one_decision_under_its_files_number():
    [claim] = decided(record(), "adr/0033-queues.md")
    said = claim.statement
    assert (claim.place, claim.heading, claim.fate) == ("adr#33", "33. Queues", None)
    assert (said.kind, said.attributes) == ("decision", {"status": "accepted"})
    assert said.at.date() == date(2021, 5, 20)
    assert said.text.startswith("33. Queues\n")
    assert said.text.endswith("Orders get lost.\n\n## Decision\n\nWe queue orders.")


@pytest.mark.parametrize(
    "status",
    [
        "Superseded by [Streams, part two](0015-streams.md)",
        "Superseded by [ADR 15](./0015-streams.md#decision) on 2022-01-02",
        "Superseded by 15",
        "Superceded by #15.",
        "⛔️ **Superseded** by ADR-0015: Streams",
        ":no_entry: Replaced by adr 15",
        "~~Accepted~~ Superseded on 2022-01-02 by [ADR-0015]",
        "Accepted\n\nSuperseded by:\n\n- [[0015-streams]]",
        "Accepted (superseded by Streams, ADR-15)",
        "Deprecated in favour of [Streams](https://example.org/adr/0015-streams.md)",
        "Superseded ([15](0015-streams.md))",
    ],
)
def test_a_successor_is_found_however_it_is_named(status):
    claim, found = decided(record(status))
    assert found == tie(15, 4)
    assert (claim.fate, claim.statement.attributes["status"]) == (None, "superseded")


@pytest.mark.parametrize(
    "top",
    [
        "# Queues\n**Status:** Superseded by 15\n**Date:** 20 May 2021",
        "# Queues\n**Status**: Superseded by 15 | **Date**: May 20th, 2021",
        "# ADR-4: Queues\n* Status: superseded\n* Date: 20.05.2021\n* Superseded by: ADR-15",
        "# Queues\n| Status | Superseded by 15 |\n|--|--|\n| Date | 2021/05/20 |",
        "# Queues\n| | |\n|--|--|\n| **Superseded by** | 15 |\n| Date | 2021-05-20 |",
        "# Queues\n| Date | Status |\n|--|--|\n| 2021-05-20 | Superseded by 15 |",
        "# Queues\n## Status: superseded by 15\n## Date\n2021-05-20",
        '---\nstatus: "superseded by ADR-0015"\ndate: 2021-05-20\n---\n# Queues',
        "---\ntitle: Queues\nsuperseded-by: 15\ndate: 2021-05-20\n---",
    ],
)
def test_metadata_is_read_wherever_a_team_puts_it(top):
    claim, found = decided(f"{top}\n\n## Decision\n\nWe queue orders.")
    assert (claim.heading, claim.statement.at.date()) == ("4. Queues", date(2021, 5, 20))
    assert found == tie(15, 4)


def test_a_successor_can_name_what_it_replaces():
    status = "Accepted\n\nSupersedes [Mail](0001-mail.md), ADR-2 and 3"
    assert decided(record(status))[1:] == [tie(4, 1), tie(4, 2), tie(4, 3)]
    assert decided(record(body="This ADR supersedes ADR 1."))[1:] == [tie(4, 1)]


def test_records_without_numbers_are_tied_by_their_files():
    [old] = decided(record().replace("4. ", ""), "adr/2021-05-20-mail.md")
    new = record("Accepted. Supersedes [Mail](2021-05-20-mail.md)")
    assert decided(new)[1].target == old.place


@pytest.mark.parametrize(
    "text",
    [
        record("Partly superseded"),
        record("Partially superseded by [Streams](0015-streams.md)"),
        record("Superseded in part by ADR-15"),
        record("Superseded by ADR-15 (the retry section only)"),
        record("Accepted\n\nAmended by [15. Streams](0015-streams.md)"),
        record("Accepted\n\nSupersedes the port numbers in ADR-2"),
        record("Accepted. Replaces 3 cron jobs"),
        record("Accepted\n\nSuperseded by: none"),
        record("Proposed\n\nSuperseded by:\nSupersedes: ADR-2"),
        record("Rejected\n\nSupersedes ADR-2"),
        record(body="**These ports were superseded by [ADR 15](0015-streams.md).**"),
        record(body="This ADR in part supersedes [2](0002-mail.md)."),
    ],
    ids=range(12),
)
def test_what_is_less_than_a_whole_supersession_leaves_both_standing(text):
    [claim] = decided(text)
    assert claim.fate is None


@pytest.mark.parametrize(
    ("status", "kind", "fate", "confidence", "title"),
    [
        ("✅ Approved", "decision", None, 0.8, "4. Queues"),
        ("Proposed in May, accepted in June", "decision", None, 0.8, "4. Queues"),
        ("DEPRECATED", "decision", "retired", 0.8, "4. Queues (deprecated)"),
        ("Superseded", "decision", "retired", 0.8, "4. Queues (superseded)"),
        ("❌ Rejected", "rejected", None, 0.8, "4. Queues (rejected)"),
        ("Pending", "decision", None, 0.5, "4. Queues (pending)"),
        ("_Draft_", "decision", None, 0.5, "4. Queues (proposed)"),
    ],
)
def test_a_status_decides_how_a_record_stands(status, kind, fate, confidence, title):
    [claim] = decided(record(status))
    said = claim.statement
    assert (said.kind, claim.fate, said.confidence) == (kind, fate, confidence)
    assert said.text.split("\n")[0] == title


def test_a_template_or_an_index_is_no_decision():
    assert decided(record(), "adr/0000-adr-template.md") == []
    assert decided(record("{proposed | accepted | rejected}"), "adr/new.md") == []
    assert read("# Log\n\n- [Queues](0004-queues.md)", "adr/index.md", "adr") == []
    assert len(decided(record(), "adr/0004-template-engine.md")) == 1


def test_a_log_in_one_file_gives_each_record():
    log = "# Log\n## ADR-1: Mail\nStatus: superseded by 2\n## ADR-2: Queues\nStatus: accepted\n"
    first, found, second = decided(log, "adr/DECISIONS.md")
    assert (first.heading, second.heading, found) == ("1. Mail", "2. Queues", tie(2, 1))


def test_an_ambiguous_date_waits_for_the_option():
    [error] = decided(record(day="03/04/2025"))
    assert "--day-first" in str(error)
    assert decided(record(day="03/04/2025"), day_first=True) == decided(record(day="2025-04-03"))


def test_an_unreadable_date_costs_only_the_date():
    error, claim = decided(record(day="spring 2021"))
    assert "The date is 'spring 2021'" in str(error)
    assert claim.statement.at is None


MARKS = [
    "\n", "\n\n", "---\n", "+++\n", "# ", "## Status\n", "- ", "1. ", "> ", "```", "\t", "|a|b|\n",
    "|-|-|\n", "|", "<!--", "-->", "date: ", "Status: ", "Superseded by ", "[x](", "1.md)", "[[",
    "]]", "⟦", "⟧", "**Why:** ", "Lead:", "15", "²", "9999-12-31", '"\\UFFFFFFFF"', "{", "? ", "*a",
    "&a ", "<<: ", "tags: ", "x. " * 400, "é" * 900, "\x0c", "\u2028",
]  # fmt: skip


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([m.encode() for m in MARKS]) | st.binary(max_size=3), max_size=25))
@pytest.mark.slow
def test_any_bytes_give_items_or_an_input_error(parts):
    for start in (b"", b"---\na: "):
        data = start + b"".join(parts)
        recognised(data.decode(errors="replace"), "-")
        for name in READERS:
            with suppress(InputError):
                claims = [
                    i for i in read(data, "CLAUDE.md", name) if isinstance(i, ImportedStatement)
                ]
                assert all(claim.statement.text.strip() for claim in claims)


def test_front_matter_may_use_an_anchor_twice(plain, tmp_path):
    (tmp_path / "a.md").write_text("---\nname: &a Ops\ntags: &a [ops]\n---\n- Lunch is at noon\n")
    assert plain.import_files(tmp_path / "a.md").skipped == 0
    assert plain.memories().memories[0].tags == ["ops"]
