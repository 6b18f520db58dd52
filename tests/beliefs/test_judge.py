import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.beliefs.rules.judge import judge
from doxa.text import lexicon


def pairs(listed):
    return [tuple(map(str.strip, line.split("|"))) for line in listed.strip().splitlines()]


def by_rules(old, new, cosine=0.9):
    return judge(old, new, cosine, 0.82).judgement({}).verdict.name


SURE = """
    CI runs on Jenkins | CI now runs on Buildkite
    CI now runs on Buildkite | CI runs on Jenkins
    Ana moved to Berlin | Ana lives in Paris
    Caching is on | Caching is off
    Use Postgres | Do not use Postgres
    We ship to Norway | We no longer ship to Norway
    I smoke | I quit smoking
    The queue is safe to drain | The queue is unsafe to drain
    The API runs on port 8080 | Correction: the API listens on port 9090
    The project uses Python 3.1 | The project uses Python 3.10
    The threshold is -5 | The threshold is 5
    The link carries 10 MB | The link carries 1 GB
    The price is $10 | The price is €10
    The review is on 2025-03-03 | The review is on 10 March 2025
    The API runs on port 8080 | The API now runs on port 9090 ✅
    DEBUG=true | DEBUG=false
    I live in Paris | I moved to Berlin
    Ana works at Acme | Ana joined Globex
    We use npm | We use pnpm instead of npm
    Ana is the treasurer | Bo is the treasurer
"""
UNSURE = """
    The API runs on port 8080 and uses JWT | The API now runs on port 9090
    Redis is faster than Postgres | Postgres is faster than Redis
    Run migrations before deploying | Run migrations after deploying
    The pump shall start on request | The pump shall start only on request
    Retry when status == 200 | Retry when status != 200
    The field type is string | The field type is string[]
    The timeout is 30 seconds | The timeout should be 60 seconds
    The client retries on 502 | The client retries on 503
    The API runs in Docker | The API now runs in eu-west-1
    Guests may edit pages | Guests must edit pages
    Der Speicher fasst 200 Dateien | Der Speicher fasst 800 Dateien
    Reads take 5s and writes take 30s | Reads take 30s and writes take 5s
"""
DISTINCT = """
    The importer accepts CSV | The importer accepts XML
    The importer accepts CSV | The importer now accepts XML
    Batch 7 had 3 rejects | Batch 8 had 5 rejects
    The app supports Python 3.11 | The app supports Python 3.12
    The user has 2 cats | The user has 3 dogs
    The timeout is 30 seconds in staging | The timeout is 30 seconds in production
    The meeting is at 10:00 | The meeting is on Monday
    The shop is open on Mondays | The shop is open on Saturdays
    The build failed on Monday | The build failed on Tuesday
    The user lives in Lisbon | The user lived in Porto
    The user works at a bakery | The user moved to Berlin
    The user is not allergic to nuts | The user is not allergic to eggs
    Ana lives in Ghent | Ana grew up in Riga
    Ana is my sister | Eva is my sister
    Ana's boss is Bo | Bo's boss is Ana
    Data flows from the API to the queue | Data flows from the queue to the API
    The changelog is built with Hugo | We moved the blog from Hugo to Astro
    The site is built with Vite | We switched the site from webpack to Vite
    The password is Abc123 | The password is abc123
    Caching is enabled | Caching can be disabled
    Backups are encrypted | Backups will be encrypted
    Fact number 4 | Fact number 5
    worker 1 wrote note 5 | worker 1 wrote note 6
"""
SAME = """
    Links expire after 60 minutes | Links expire after an hour
    The cluster has 25 members | The cluster has twenty-five members
    The deal cost $3.5M | The deal cost 3,500,000 dollars
    Lunch starts at 1 pm | Lunch starts at 13:00
    We don't use an ORM | We do not use an ORM
    The tool needs Java 21 | The tool requires Java 21
    The user lives in Berlin | The user now lives in Berlin
"""


@pytest.mark.parametrize(
    ("verdict", "old", "new"),
    [
        (verdict, *pair)
        for verdict, listed in {
            "SURE": SURE,
            "UNSURE": UNSURE,
            "DISTINCT": DISTINCT,
            "SAME": SAME,
        }.items()
        for pair in pairs(listed)
    ],
)
def test_what_the_rules_decide_alone(verdict, old, new):
    assert by_rules(old, new) == verdict


@pytest.mark.parametrize("cosine", [0.81, None])
def test_without_a_high_cosine_nothing_is_merged(cosine):
    assert {by_rules(*pair, cosine) for pair in pairs(SAME)} == {"DISTINCT"}


def test_a_model_that_finds_every_pair_the_same_cannot_merge_a_name_number_or_negation():
    for old, new in [*pairs(SURE), *pairs(UNSURE), *pairs(DISTINCT)]:
        ruling = judge(old, new, 0.99, 0.82)
        assert ruling.judgement(dict.fromkeys(ruling.pairs, (1, 0))).verdict.name != "SAME", new


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("The night team owns the pager", "The pager is owned by the night team", "reinforced"),
        ("The firm was founded in 2009", "In 2009 the firm was established", "reinforced"),
        ("The user lives in Porto", "The user lives in Ghent", "superseded"),
        ("The user is vegetarian", "The user eats meat now", "outdated"),
        ("The user likes jazz", "The user does not like opera", "added"),
        ("The user prefers dark mode", "The user prefers short answers", "added"),
    ],
)
def test_what_takes_the_real_models(real, old, new, outcome):
    real.learn(old)
    assert real.learn(new).outcome == outcome


WORDS = sorted(
    lexicon.AUXILIARIES | lexicon.PREPOSITIONS | lexicon.PLACINGS | lexicon.JOINS | lexicon.MODALS
    | {"not", "now", "the", "a", "my", "'s", "we", "moved", "quit", "avoid", "runs", "replaced"}
    | {"port", "80", "81", "1e999", "$5", "9:30", "May", "Ana", "Mondays", "-", "倉", "on", "off"}
)  # fmt: skip
SOUP = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)


@settings(max_examples=1500, deadline=None, database=None)
@given(SOUP, SOUP | st.text(max_size=8), SOUP, SOUP)
@pytest.mark.slow
def test_any_two_texts_get_a_verdict(start, one, other, end):
    verdict = by_rules(f"{start} {one} {end}", f"{start} {other} {end}")
    assert verdict in ("SURE", "UNSURE", "DISTINCT", "SAME")
    assert by_rules(start, start) in ("SAME", "DISTINCT")
