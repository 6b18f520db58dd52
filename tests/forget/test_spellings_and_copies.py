import unicodedata

import pytest


@pytest.mark.parametrize(
    ("sought", "written"),
    [
        ("O'Brien", "O\u2019Brien"),
        ("Zoë", unicodedata.normalize("NFD", "Zoë")),
        ("Anne-Marie", "Anne\u2011Marie"),
        ("STRASSE 5", "Straße\u00a05"),
    ],
)
def test_matching_finds_every_spelling(plain, sought, written):
    one, other = plain.learn(f"{sought} owes us a call"), plain.learn(f"We had tea with {written}")
    plain.learn("Lunch is free")
    assert set(plain.forget_where(matching=sought).ids) == {one.id, other.id}


def test_all_predecessors_are_listed_among_the_copies(plain):
    first = plain.learn("Ana lives at 5 Mill Lane")
    second = plain.correct(first.id, "Ana lives at 7 Mill Lane")
    third = plain.correct(second.id, "Ana lives at 9 Mill Lane")
    assert {each.id for each in plain.forget(third.id).copies} == {first.id, second.id}


@pytest.mark.parametrize("which", ["original", "repeat"])
def test_a_reworded_repeat_goes_or_is_listed(real, which):
    original = real.learn("The API runs on port 8080")
    repeat = real.learn("The API is running on port 8080.").reinforcement
    done = real.forget(original.id if which == "original" else repeat)
    assert {*done.ids, *(each.id for each in done.copies)} == {original.id, repeat}
