"""The trained judge, on notes as people and agents write them."""

import pytest

HANDBOOK = " ".join(
    f"Step {step} of the release is written down in the handbook, with an owner and a deadline."
    for step in ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
)
ALERT = (
    "When the nightly job finishes and the number n of unmatched ledger rows satisfies n {} 5, "
    "the pager alert for the billing team must be raised at once."
)
RETRY = "The retry counter of the upload worker shall be {}less than the configured limit."


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        (
            "Auth uses session cookies stored in Redis; see src/auth/session.ts.",
            "We replaced cookie sessions with short-lived JWTs plus refresh tokens, because the "
            "mobile app couldn't keep cookies.",
            "Auth uses session cookies stored in Redis; see src/auth/session.ts.",
        ),
        (
            "Don't upgrade pydantic past 1.10: the billing models break.",
            "Billing models ported to pydantic v2, pin removed.",
            "Don't upgrade pydantic past 1.10: the billing models break.",
        ),
        (
            "Backups go to Glacier every night. Never restore over the live database.",
            "Backups moved to B2.",
            "Backups go to Glacier every night.",
        ),
    ],
)
def test_the_correction_leads_and_the_old_claim_is_marked(real, old, new, claim):
    real.learn_many([old, new])
    first, second = real.recall(old)
    assert (first.text, [each.text for each in second.outdated]) == (new, [claim])


def test_two_long_notes_that_differ_in_one_value_are_judged(real):
    old = real.learn(f"{HANDBOOK} The canary runs for 30 minutes.")
    real.learn(f"{HANDBOOK} The canary runs for 45 minutes.")
    assert real.get(old.id).status == "superseded"


@pytest.mark.parametrize(
    "both",
    [
        ("A customer in Spain reported the bug", "A customer in Germany reported the bug"),
        ("13 ms among 10,000", "19 ms among 100,000"),
        ("We replaced moment with date-fns", "We replaced lodash with radash"),
    ],
)
def test_look_alikes_both_stand(real, both):
    real.learn_many(both)
    assert [(hit.status, hit.outdated) for hit in real.recall(both[0])] == [("active", [])] * 2


@pytest.mark.parametrize(
    "both",
    [
        *((ALERT.format(sign), ALERT.format("<")) for sign in ("<=", "< =", "≤", "=<")),
        (RETRY.format("strictly "), RETRY.format("")),
    ],
)
def test_another_comparison_is_never_merged(real, both):
    assert real.learn_many(both)[1].reinforcement is None


def test_two_fillings_of_one_form_both_stand(real):
    form = "Worker: {}\nRole: builder\nStopped because: the process ended\nNoticed by: the watchdog"
    learned = real.learn_many([form.format("invoice-export"), form.format("search-index")])
    assert [(real.get(each.id).status, real.get(each.id).outdated) for each in learned] == [
        ("active", [])
    ] * 2
