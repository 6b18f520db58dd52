import pytest

from doxa import InputError


@pytest.mark.parametrize(
    "prompt", ["thanks", "yes go on", "commit it", "Looks good!", "", " ", "👍"]
)
def test_chatter_is_no_task(either, prompt):
    assert not either.capture.is_task(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "Which port does the API use?",
        "thanks, now add a retry to the invoice export",
        "fix the flaky login test",
        "When do we ship?",
        "Warum schlägt der Import der Rechnungen fehl?",
        "請求書のエクスポートを直してください",
    ],
)
def test_a_prompt_that_names_a_subject_is_a_task(either, prompt):
    assert either.capture.is_task(prompt)


def test_what_a_host_adds_to_a_prompt_is_not_the_users_task(plain):
    assert not plain.capture.is_task("<system-reminder>Fix the invoice export.</system-reminder>ok")


def test_a_prompt_must_be_text(plain):
    with pytest.raises(InputError):
        plain.capture.is_task(None)
