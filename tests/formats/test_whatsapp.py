import pytest

from doxa import InputError
from tests.formats.reading import items, recognised, texts

ANDROID = """\
21/06/23, 09:10 - Messages and calls are end-to-end encrypted. Tap to learn more.
21/06/23, 09:11 - Ode created group "Move: June"
21/06/23, 09:14 - Ode: The van is booked
21/06/23, 09:15 - Bea Lund: Bring:
- tape

[20/06/23, 08:00:00] Kit: and rope
3/4 10:00 - lunch
21/06/23, 09:16 - Ode: <Media omitted>
21/06/23, 09:16 - Ode: <Multimedia omitido>
21/06/23, 09:17 - Ode: IMG-20230621-WA0001.jpg (file attached)
The new door
21/06/23, 09:18 - Bea Lund: This message was deleted
21/06/23, 09:19 - Bea Lund: <insert joke here>
01/07/23, 18:00 - \u202a+44 7700 900123\u202c: Done at 6: thanks <This message was edited>
"""
IOS = """\
[21.06.23, 09:10:00] Move: \u200eNachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.
[21.06.23, 09:14:05] ~\u202fOde: The van is booked, @\u2068Bea\u2069
\u200e[21.06.23, 09:15:00] Bea: \u200eBild weggelassen
\u200e[21.06.23, 09:15:10] Bea: The new door \u200eBild weggelassen
\u200e[21.06.23, 09:15:20] Bea: \u200e<attached: 00000012-PHOTO.jpg>
\u200e[21.06.23, 09:15:30] Bea: lease.pdf • \u200e3 pages \u200edocument omitted
[21.06.23, 09:16:00] Bea: At noon \u200e<Diese Nachricht wurde bearbeitet.>
"""


def said(chat, **hints):
    turns = items(chat, "whatsapp", "chat.txt", **hints)
    return [(turn.speaker, turn.text, str(turn.at)) for turn in turns]


def test_android_gives_what_people_wrote_with_all_its_lines():
    assert said(ANDROID) == [
        ("Ode", "The van is booked", "2023-06-21 09:14:00"),
        (
            "Bea Lund",
            "Bring:\n- tape\n\n[20/06/23, 08:00:00] Kit: and rope\n3/4 10:00 - lunch",
            "2023-06-21 09:15:00",
        ),
        ("Ode", "The new door", "2023-06-21 09:17:00"),
        ("Bea Lund", "<insert joke here>", "2023-06-21 09:19:00"),
        ("+44 7700 900123", "Done at 6: thanks", "2023-07-01 18:00:00"),
    ]


def test_ios_marks_its_own_words_in_any_language():
    assert said(IOS) == [
        ("Ode", "The van is booked, @Bea", "2023-06-21 09:14:05"),
        ("Bea", "The new door", "2023-06-21 09:15:10"),
        ("Bea", "lease.pdf • 3 pages", "2023-06-21 09:15:30"),
        ("Bea", "At noon", "2023-06-21 09:16:00"),
    ]


@pytest.mark.parametrize(
    ("stamp", "clock"),
    [
        ("6/21/23, 9:14\u202fPM -", "21:14"),
        ("6/21/23, 12:14 am -", "00:14"),
        ("21/6/2023, 12:14\xa0p.\xa0m. -", "12:14"),
        ("21.06.2023, 21:14 -", "21:14"),
        ("21-06-23 21:14 -", "21:14"),
        ("21/06/2023 à 21:14 -", "21:14"),
        ("2023-06-21, 9:14 p.m. -", "21:14"),
        ("2023/6/21 下午9:14 -", "21:14"),
        ("2023. 6. 21. 오후 9:14 -", "21:14"),
        ("\u200f٢١\u200f/٦\u200f/٢٠٢٣، ٩:١٤ م -", "21:14"),
        ("[6/21/23, 9:14:00\u202fPM]", "21:14"),
        ("[21.6.2023 klo 21.14.00]", "21:14"),
        ("[21:14, 21/06/2023]", "21:14"),
        ("21/06/23, 21:14:00:", "21:14"),
    ],
)
def test_every_spelling_of_the_time_is_read(stamp, clock):
    assert said(f"{stamp} Ode: Hi: all\r\n") == [("Ode", "Hi: all", f"2023-06-21 {clock}:00")]


def test_an_ambiguous_date_is_reported_until_the_order_is_given():
    chat = "03/04/23, 09:14 - Ode: Booked\n04/04/23, 09:14 - Bea: Good\n"
    problem, second = items(chat, "whatsapp")
    assert "--day-first" in str(problem)
    assert said(chat, day_first=False)[0][2] == "2023-03-04 09:14:00"
    assert items(chat, "whatsapp", day_first=True)[1] == second
    assert said(chat + "13/04/23, 09:14 - Ode: Paid\n")[0][2] == "2023-04-03 09:14:00"


@pytest.mark.parametrize(
    "stamp", ["[21/06, 09:14]", "31/02/23, 09:14 -", "21/06/23, 29:14 -", "21/06/23, 9:14 xy -"]
)
def test_a_time_that_cannot_be_read_is_reported(stamp):
    [problem] = items(f"{stamp} Ode: Booked", "whatsapp")
    assert isinstance(problem, InputError)


def test_a_line_above_the_first_message_is_reported():
    chat = "My chat\n21/06/23, 09:14 - Ode: Booked\n21/06/23, 09:15 - Bea: Good\n"
    assert texts(chat, "whatsapp") == [1, "Booked", "Good"]


@pytest.mark.parametrize(
    "other",
    [
        "[2023-06-21 09:14:00] ERROR: The disk is full\n",
        "21/06/23 09:14 - Booked the van\n21/06/23 10:00 - Paid for it\n",
        "Notes on the move\nThe van is big.\n21/06/23, 09:14 - Ode: Booked\n",
    ],
)
def test_a_log_a_diary_and_a_quotation_are_no_chat(other):
    assert recognised(other, "notes.txt").name == "text"
