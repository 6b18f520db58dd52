import pytest

from doxa.text.frames import unframed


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
