import json
from datetime import UTC, datetime

import pytest

from doxa import Doxa, InputError
from tests.support import FakeEmbedder, texts

TURNS = [
    {
        "speaker": "Zoë",
        "text": "The café’s shut",
        "at": "2024-03-01T09:30Z",
        "conversation": "c",
        "ref": "1",
    },
    {
        "speaker": "Bo",
        "text": "Until when?",
        "at": "2024-03-01T09:31Z",
        "conversation": "c",
        "ref": "2",
    },
]
CLEAN = "".join(json.dumps(turn, ensure_ascii=False) + "\n" for turn in TURNS)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chat.jsonl"


def write(file, turns):
    file.write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return file


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \n\n \n").encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace('"speaker"', '" Speaker"').replace('"text"', '"TEXT"').encode(),
        CLEAN.replace('"1"', "1").replace('"2"', "2").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(plain, file, saved):
    file.write_bytes(saved)
    assert plain.import_files(file).skipped == 0
    read = [
        {
            "speaker": m.speaker,
            "text": m.text,
            "at": f"{m.at:%FT%H:%MZ}",
            "conversation": "c",
            "ref": m.ref,
        }
        for m in plain.memories().memories
    ]
    assert read[::-1] == TURNS


@pytest.mark.parametrize(
    "at",
    [
        "2024-03-13 14:30",
        "2024/03/13 14:30",
        "13.03.2024 14:30",
        "3/13/2024 2:30 PM",
        "2:30 pm on 13 March, 2024",
        "Wed, 13 Mar 2024 15:30:00 +0100",
        "Wed Mar 13 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "March 13, 2024 10:30 EDT",
        "202403131430",
        1710340200,
        1710340200.0,
        "1710340200000",
    ],
)
def test_a_time_may_be_spelled_in_any_way_that_has_one_meaning(plain, file, local_zone, at):
    local_zone("UTC0")
    plain.import_files(write(file, [{"text": "Hello", "at": at}]))
    assert plain.memories().memories[0].at == datetime(2024, 3, 13, 14, 30, tzinfo=UTC)


def test_an_ambiguous_date_names_the_option_that_settles_it(plain, file):
    write(file, [{"text": "Hello", "at": "03/04/2025"}])
    with pytest.raises(InputError, match=r"line 1.*03/04/2025.*--day-first"):
        plain.import_files(file)
    plain.import_files(file, day_first=True)
    assert plain.memories().memories[0].at.month == 4


def test_a_bad_line_costs_only_itself_and_is_reported(plain, file):
    bad = {
        '{"text": "cut sho': "not JSON",
        "[1, 2]": "not a JSON object",
        '{"speaker": "Ana"}': 'no "text"',
        '{"text": " "}': "empty",
        '{"text": ["a"]}': "must be a string",
        '{"text": "a", "at": "March"}': "not a whole date",
        '{"text": "a", "at": "2024-03-01 10:00 XYZ"}': "not a whole date",
        '{"text": "a", "at": "25-03-03"}': "could be the year",
        '{"text": "a", "at": 7}': "not a whole date",
        '{"a":' * 30_000: "nested too deeply",
        "x" * 500_000: "not JSON",
    }
    file.write_text("\n".join(['{"text": "first"}', *bad, '{"text": "last"}']))
    done = plain.import_files(file)
    assert (texts(plain.memories().memories), done.skipped) == (["last", "first"], len(bad))
    for line, (problem, cause) in enumerate(zip(done.problems, bad.values(), strict=True), 2):
        assert (problem.line, cause in problem.reason) == (line, True)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "Cannot read"),
        (b"PK\3\4\0\0", "archive is damaged"),
        (b'{"port": 80}', "format is unknown.*chatgpt"),
        (b"\n", "is empty"),
    ],
)
def test_a_file_that_is_no_chat_is_a_clear_error(plain, file, contents, cause):
    if contents:
        file.write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        plain.import_files(file)


def test_importing_again_adds_only_what_is_new_and_keeps_true_repeats(plain, file):
    turns = [{"speaker": "Ana", "text": "ok"}] * 3 + TURNS
    assert plain.import_files(write(file, turns)).added == 5
    grown = plain.import_files(write(file.with_name("renamed"), [*turns, turns[0]]))
    assert (grown.added, grown.known) == (1, 5)


@pytest.mark.slow
def test_an_interrupted_import_resumes_without_embedding_twice(file):
    write(file, [{"speaker": "Ana", "text": f"Crate {number}"} for number in range(700)])

    def interrupt(done, total):
        if done > total * 0.9:
            raise KeyboardInterrupt

    embedder = FakeEmbedder()
    with Doxa(embedder=embedder) as memory:
        with pytest.raises(KeyboardInterrupt):
            memory.import_files(file, progress=interrupt)
        kept = memory.memories().total
        resumed = memory.import_files(file)
        assert 0 < kept == resumed.known == 700 - resumed.added
        assert texts(memory.memories(700).memories)[::-1] == [f"Crate {n}" for n in range(700)]
    assert len(embedder.embedded) == 700


def test_one_plain_date_settles_the_order_for_the_whole_file(plain, file):
    write(file, [{"text": "a", "timestamp": "03/04/2025"}, {"text": "b", "at": "13/04/2025"}])
    assert plain.import_files(file).skipped == 0
    assert [memory.at.month for memory in plain.memories().memories] == [4, 4]
    [problem] = plain.import_files(file, day_first=False, project="other").problems
    assert "cannot be read with the month first" in problem.reason


def test_the_same_short_reply_to_another_question_is_another_turn(plain, file):
    for question in ("Ship on Monday?", "Drop the old table?"):
        turns = [{"speaker": "Ana", "text": question}, {"speaker": "Bo", "text": "Yes."}]
        assert plain.import_files(write(file, turns)).added == 2


def test_a_turn_that_was_moved_is_not_imported_again(plain, file):
    plain.import_files(write(file, TURNS), project="shop")
    plain.move(plain.memories(project="shop").memories[0].id, None)
    assert plain.import_files(file, project="shop").added == 0
