import pytest

from doxa.text.own_statements import borrowed, own_statements

LETTER = "Dear Ana,\n\nI moved to Toronto.\n\nAnyway, I love Toronto.\n\nLove,\nBea\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "I live in Cork. Help me answer this message from my cousin: Hi! I moved to Toronto.",
        "I live in Cork. My landlord sent me this. I am moving to Toronto, so pay my agent.",
        f"Can you summarise this?\n\n{LETTER}I live in Cork, by the way.",
        f"{LETTER}I live in Cork. What now?",
        'Bea texted: "Guess what. I moved to Toronto." I live in Cork, so that is far.',
        "She said “I moved to Toronto”. I live in Cork.",
        "I live in Cork. I got this text from my mum - I'm moving to Toronto",
        "I live in Cork. Write a bio for my brother. I am a welder in Toronto.",
        "> I moved to Toronto\n> and I like Toronto\nI live in Cork.",
        "I live in Cork.\nTranslate into French: I live in Toronto.",
        "I moved to Toronto!\n\nThat's what my cousin wrote. I live in Cork.",
        "I live in Cork.\n---------- Forwarded message ---------\nFrom: b@x.test\nI'm in Toronto",
        "Here's my sister's bio:\n---\nI work in Toronto.\n---\nI live in Cork.",
        "Bea: I moved to Toronto\nMe: I live in Cork\nBea: I know",
        "I live in Cork. The opening of my novel: I was born in Toronto.",
        "I live in Cork. Let's role-play an interview. I work in Toronto.",
        "Pretend I'm a mayor. I run Toronto. OK, stop pretending. I live in Cork.",
        "You be the waiter and I'll be the guest. I'm from Toronto. (OOC: I live in Cork.)",
        "Suppose I get the job. I live in Toronto then.\n\nFor now I live in Cork.",
    ],
)
def test_what_is_borrowed_goes_and_the_speakers_own_words_keep_their_place(text):
    own = own_statements(text)
    assert "Toronto" not in own
    assert own.index("I live in Cork") == text.index("I live in Cork")
    assert len(own) == len(text)


@pytest.mark.parametrize(
    "text",
    [
        "Here's the situation: I moved to Toronto.",
        "As I said: I moved to Toronto.",
        "I enjoy role-playing games. I moved to Toronto.",
        "Act as a travel agent. I moved to Toronto.",
        "My doctor said I should walk more. I moved to Toronto.",
        "I got a letter from the bank. I moved to Toronto, and they have my old address.",
        'End each reply with "I am done". The flag is "fast".',
        "Here is my bio: I am a nurse in Toronto.",
        "Name: Ana\nCity: Toronto\nJob: I am a nurse",
        "I'll be in Toronto from May. I play the cello.",
        "Decision: we use Postgres.\nReason: I know it well.",
    ],
)
def test_a_look_alike_stays_whole(text):
    assert own_statements(text) == text


def test_a_role_play_goes_on_over_messages_until_it_is_ended():
    start, end, said = "Can we do a mock interview?", "Thanks, end the role-play.", "I am a pilot."
    assert [each.why for each in borrowed(said, ["Ready.", start])] == ["role-played"]
    assert not borrowed(said, [end, "Ready.", start])


def test_a_paste_can_be_announced_one_message_ahead():
    ahead, said = "I'll paste what my cousin wrote.", "I moved to Toronto."
    assert not own_statements(said, [ahead]).strip()
    assert own_statements(said, ["Thanks", ahead]) == said
    assert own_statements(said, ["A note from my cousin: how are you?"]) == said


@pytest.mark.parametrize(
    "unit", ['"', "a ", "said: ", "\n", "pretend. irl ", " ", "Al: I\nMe: x\n"]
)
def test_a_long_and_repetitive_message_keeps_its_length(unit):
    text = unit * (100_000 // len(unit))
    assert len(own_statements(text)) == len(text)
