from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doxa.text.dates import periods

TODAY = date(2024, 3, 1)  # a Friday


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("failed yesterday", "2024-02-29"),
        ("the day before yesterday", "2024-02-28"),
        ("last night", "2024-02-29"),
        ("three days ago", "2024-02-27"),
        ("a couple of days ago", "2024-02-27..2024-02-28"),
        ("last Friday", "2024-02-23"),
        ("next Tues", "2024-03-05"),
        ("last week", "2024-02-19..2024-02-25"),
        ("last weekend", "2024-02-24..2024-02-25"),
        ("last month", "2024-02-01..2024-02-29"),
        ("3 months ago", "2023-12-01..2023-12-31"),
        ("in the past 3 days", "2024-02-27..2024-03-01"),
        ("last summer", "2023-06-01..2023-08-31"),
        ("on 29 February 2024", "2024-02-29"),
        ("February 29th, 2024", "2024-02-29"),
        ("the 5th of May, 2023", "2023-05-05"),
        ("2023-05-07T10:00", "2023-05-07"),
        ("25/12/2023", "2023-12-25"),
        ("03/04/2023", "2023-03-04 2023-04-03"),
        ("in May 2023", "2023-05-01..2023-05-31"),
        ("in January", "2024-01-01..2024-01-31"),
        ("the last week of February 2023", "2023-02-23..2023-02-28"),
        ("between August 11 and August 15 2022", "2022-08-11..2022-08-15"),
        ("in 2022", "2022-01-01..2022-12-31"),
        ("port 2022 may be closed, says Jan", ""),
        ("2023-13-45", ""),
        ("last sunset, on Satnav, mayonnaise 2020", ""),
    ],
)
def test_a_text_names_these_periods(text, expected):
    found = [
        str(p.first) if p.first == p.last else f"{p.first}..{p.last}" for p in periods(text, TODAY)
    ]
    assert " ".join(found) == expected


WORDS = "last next in of to and May feb 0 31 99 999 2024 years ago week winter Mon İ ſat ٣ early"


@given(st.lists(st.sampled_from(WORDS.split())), st.dates(date(1000, 1, 1), date(8999, 12, 31)))
def test_any_words_give_well_formed_periods(words, today):
    assert all(period.first <= period.last for period in periods(" ".join(words), today))
