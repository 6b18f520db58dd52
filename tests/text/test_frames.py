import pytest

from doxa.text.frames import unframed, without_thinking


@pytest.mark.parametrize(
    ("message", "written"),
    [
        ("Hi<system-reminder>Be brief</system-reminder> there", "Hi\nthere"),
        ('Hi <doxa-memory project="shop">never closed', "Hi"),
        ("[Request interrupted by user]", ""),
        ("Wrap <b>it</b> in `<doxa-memory>`", "Wrap <b>it</b> in `<doxa-memory>`"),
    ],
)
def test_only_what_the_speaker_wrote_is_left(message, written):
    assert unframed(message) == written


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("<think>Maybe 80.</think>\n\nIt is 8080.", "It is 8080."),
        ("Let me see. <THINKING>a\n```\nb</THINKING> Yes.<think>\n\n</think>", "Let me see.\nYes."),
        ("<think>It ends at `</think>`, so</think>Yes.", "Yes."),
        ("Yes.\n<thinking>Cut short", "Yes."),
        ("The prompt opened this.\n</think>\n\nYes.", "Yes."),
        ("<think>Only this</think>", ""),
    ],
)
def test_an_assistants_thinking_is_left_out_and_a_persons_words_stay(reply, said):
    assert without_thinking("Assistant", reply) == without_thinking("gpt-4o", reply) == said
    assert without_thinking("user", reply) == without_thinking("Claudette", reply) == reply


@pytest.mark.parametrize(
    "reply",
    [
        "Strip `<think>x</think>` first.",
        "Like this:\n```xml\n<thinking>\nx\n</thinking>\n```\n",
        "It opens with a <think> tag, and ends with `</think>`.",
        "It goes between <think> and </think>, and </think> ends it.",
    ],
)
def test_tags_in_code_or_under_discussion_stay(reply):
    assert without_thinking("assistant", reply) == reply
