from datetime import date

import pytest

from doxa import InputError
from tests.formats.reading import items, jsonl, recognised, texts

CLEAN = (
    "id,text,date,tags,confidence,owner\n"
    'a,"Zoë’s café opens at 9,\nsharp",2024-04-03,food,0.9,Bo\n'
    "b,Rent is due,2024-04-13,,,\n"
)
EUROPEAN = (
    "Our facts;;;;;\n;;;;;\n ID ;Fact;Created At;TAGS;Confidence;Owner\n\n"
    'a;"Zoë’s café opens at 9,\nsharp";03.04.2024;food;0,9;Bo\n;;;;;\n'
    "b;Rent is due;13.04.2024;;;\n"
)


def meaning(data):
    claims = items(data, "table", "in/facts")
    return [(c.place, vars(c.statement) | {"ref": None}) for c in claims]


def test_columns_become_a_statements_options():
    claim, _ = items(CLEAN, "table", "in/facts")
    made = claim.statement
    assert (claim.place, made.ref, made.tags) == ("facts#a", "in/facts:2", ("food",))
    assert (made.at.date(), made.confidence) == (date(2024, 4, 3), 0.9)
    assert made.attributes == {"owner": "Bo"}


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        EUROPEAN.encode("cp1252"),
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace(";", "\t").replace("0,9", "90 %"),
        EUROPEAN.replace(";", "|"),
        "Notes\n\n" + CLEAN,
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(saved):
    assert meaning(saved) == meaning(CLEAN)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("subject,predicate,object\nInes,works_at,Kiln\n", ["Ines works at Kiln"]),
        ("key,value\napi.port,8080\n", ["api.port: 8080"]),
        ("text,kind\n'=A1 is a formula,fact\n'tis so,fact\n", ["=A1 is a formula", "'tis so"]),
        ('text\tkind\n"Done" means merged\trule\n', ['"Done" means merged']),
        ('text\nFirst, one\n"Then, two"\n', ["First, one", "Then, two"]),
        (
            "no,finding\n1,The pump leaks\n2,The seal is worn\n",
            ["The pump leaks", "The seal is worn"],
        ),
        ('["One fact", {"Fact": "Another"}]', ["One fact", "Another"]),
        ({"facts": ["One fact"]}, ["One fact"]),
        ({"fact": "One fact", "items": []}, ["One fact"]),
        ("```csv\ntext,confidence\nOne fact,n/a\nAnother,1\n```\n", ["One fact", "Another"]),
        (jsonl({"text": "Port 80", "key": "port"}), ["Port 80"]),
    ],
)
def test_a_row_reads_as_a_sentence(table, said):
    assert texts(table, "table") == said


def test_a_table_with_speakers_is_a_chat():
    [turn] = items("Speaker,Message,Date,Time\nAna,Hello,2024-03-01,09:30\n", "table")
    assert (turn.speaker, turn.text, turn.at.minute) == ("Ana", "Hello", 30)


def test_a_bad_row_costs_only_itself():
    rows = ['"Open,1', "One,1", "Two,high", "Three,1,extra", ",1", '"Four",1', "Five,1"]
    table = "\n".join(["text,confidence", *rows])
    assert texts(table, "table") == [2, "One", 4, 5, 6, "Four", "Five"]


def test_an_ambiguous_date_names_the_option():
    table = "text,date\nVersion 1.13.24 is out,03/04/2025\n"
    assert "--day-first" in str(items(table, "table")[0])
    assert items(table, "table", day_first=False)[0].statement.at.month == 3


def test_an_offset_of_more_than_a_day_is_no_time_zone():
    [refused] = items("text,date\nThe kiln is lit,1 March 2025 09:00 +9900\n", "table")
    assert "known time zone" in str(refused)


def test_a_table_with_no_column_of_text_says_what_to_do():
    with pytest.raises(InputError, match="Put a header above the rows"):
        items("ines,7,red\nbo,9,blue\ncy,2,green\n", "table")


@pytest.mark.parametrize("name", ["facts.txt", "facts.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["In March, we moved", "By May, it was done", "Since then, all is well"],
        ["We index code, text, and images", "Ana likes tea", "Bo likes figs"],
        ["We have 1,200 users", "They pay 3,000 a year", "It costs 2,500 to run"],
    ],
)
def test_sentences_with_commas_are_text(lines, name):
    assert texts(jsonl(*lines), "text", name) == lines


def test_other_json_is_of_no_known_format():
    assert recognised({"name": "app", "description": "A package"}) is None
