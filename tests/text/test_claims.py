from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doxa.text.claims import LONGEST, claims, claims_by_passage
from doxa.text.passages import passages


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Use v1.2, e.g. in CI. Press Ctrl+K. Done",
            ["Use v1.2, e.g. in CI.", "Press Ctrl+K.", "Done"],
        ),
        ("Run `make a. b` first! Then wait.", ["Run `make a. b` first!", "Then wait."]),
        ("Steps:\r\n- build\r\n2) ship", ["build", "ship"]),
        ("# Ports\n| a | b |\n|---|---|\n| api | 80 |", ["| api | 80 |"]),
        ("端口是80。主机是甲。", ["端口是80。", "主机是甲。"]),
    ],
)
def test_a_note_is_cut_into_sentences_items_and_rows(text, expected):
    assert [claim.text for claim in claims(text)] == expected


def test_a_claim_takes_its_subject_from_what_stands_above_it():
    text = "## Staging\nPort is 80.\n\n## Production\n| name | port |\n|---|---|\n| api | 81 |"
    assert [claim.in_context for claim in claims(text)] == [
        "[Staging] Port is 80.",
        "[Production | name | port |] | api | 81 |",
    ]
    assert claims("Ana is away. She is back in May.")[1].context == "Ana is away."


@given(st.text(st.sampled_from("ab A.!?:;,|-#`()\n\r\t1é。"), min_size=1, max_size=1500))
def test_claims_are_short_ordered_parts_of_the_text(text):
    cut = claims(text)
    assert [claim for group in claims_by_passage(text) for claim in group] == cut
    assert len(claims_by_passage(text)) == len(passages(text))
    assert all(one.end <= other.start for one, other in pairwise(cut))
    assert all(claim.text.split() == text[claim.start : claim.end].split() for claim in cut)
    assert len(cut) == 1 or all(len(claim.text) <= LONGEST for claim in cut)
