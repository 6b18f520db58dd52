import pytest

from doxa.text.speakers import attribute


@pytest.mark.parametrize(
    ("said", "attributed"),
    [
        ("I live in Paris", "Ana lives in Paris"),
        ("i live in paris", "Ana lives in paris"),
        ("I moved to Berlin", "Ana moved to Berlin"),
        ("My sister is Eva", "Ana's sister is Eva"),
        ("I'm vegan", "Ana is vegan"),
        ("I’ve never flown", "Ana has never flown"),
        ("I don't eat eggs", "Ana doesn't eat eggs"),
        ("I do not drive", "Ana does not drive"),
        ("I can't swim", "Ana can't swim"),
        ("I'd rather walk", "Ana would rather walk"),
        ("I'd moved by then", "Ana had moved by then"),
        ("I usually also study at night", "Ana usually also studies at night"),
        ("I no longer teach", "Ana no longer teaches"),
        ("I rely on my bike", "Ana relies on Ana's bike"),
        ("I need Eva to call me", "Ana needs Eva to call Ana"),
        ("I live in Paris and work at Acme", "Ana lives in Paris and works at Acme"),
        ("I like to cook and walk to work", "Ana likes to cook and walk to work"),
        ("Eva and I live in Rome", "Eva and Ana live in Rome"),
        ('I said "I hate my job"', 'Ana said "I hate my job"'),
        ("I wrote 'I don't mind' there", "Ana wrote 'I don't mind' there"),
    ],
)
def test_the_first_person_becomes_the_speaker(said, attributed):
    assert attribute(said, "Ana") == attributed


@pytest.mark.parametrize(
    "said", ["We ship our app", "World War I ended", "Disk I/O is in my.cnf", "The mine shut", ""]
)
def test_anything_else_stays(said):
    assert attribute(said, "Ana") == said


def test_the_user_has_a_capital_only_at_the_start():
    assert attribute("I love my dog", "the user") == "The user loves the user's dog"
