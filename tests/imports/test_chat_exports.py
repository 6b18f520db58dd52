"""Messengers' and assistants' exports, imported whole as their makers pack them."""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from doxa import InputError

AT = datetime(2023, 6, 21, 9, 14, tzinfo=UTC)
SECONDS = int(AT.timestamp())


def packed(name, files):
    """A zip, or a folder if the name has no such ending."""
    texts = {p: d if isinstance(d, str) else json.dumps(d, indent=1) for p, d in files.items()}
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            for path, text in texts.items():
                archive.writestr(path, text)
        return name
    for path, text in texts.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_text(text, encoding="utf-8")
    return name


def stored(memory):
    return sorted(memory.memories(100).memories, key=lambda each: (each.at, each.text))


def said(memory):
    return [(each.conversation, each.speaker, each.text) for each in stored(memory)]


def counts(done):
    return done.added, done.known, done.ignored, done.problems


def test_a_longer_whatsapp_export_adds_only_its_tail(plain):
    chat = "[21/06/23, 09:14:00] Ode: Yes\n" * 2
    first = packed("WhatsApp Chat - Ode.zip", {"_chat.txt": chat, "1-PHOTO.jpg": "x"})
    assert counts(plain.import_files(first)) == (2, 0, 1, [])
    longer = packed("later", {"ode.txt": chat + "[22/06/23, 10:00:00] Bea: Paid\n"})
    assert counts(plain.import_files(longer)) == (1, 2, 0, [])


def slack(user, text, second=0, **more):
    return {
        "type": "message",
        "user": user,
        "text": text,
        "ts": f"{SECONDS + second}.000000",
    } | more


SLACK = {
    "users.json": [{"id": "U1", "name": "ode", "profile": {"real_name": "Ode Marsh"}}],
    "channels.json": [{"id": "C1", "name": "move", "purpose": {"value": "The move"}}],
    "integration_logs.json": [{"user_id": "U1", "text": "added an app"}],
    "dms.json": [],
    "move/2023-06-21.json": [
        slack("U1", "<@U1> has joined the channel", subtype="channel_join"),
        slack("U1", "<@U2> see <#C1> &amp; <https://example.com/a|the plan> if n &lt; 5"),
        slack("U2", "<!here> ask <@U1>, <mailto:o@example.com|o@example.com>", 1)
        | {"user_profile": {"real_name": "Bea Lund"}},
    ],
    "ops/2023-06-21.json": [slack(None, "Deployed", 2, subtype="bot_message", username="ci")],
}


@pytest.mark.parametrize(("name", "top"), [("slack.zip", ""), ("slack.zip", "a/"), ("slack", "")])
def test_slack_gives_names_and_channels_and_passes_over_its_lists(plain, name, top):
    export = packed(name, {top + path: data for path, data in SLACK.items()})
    assert counts(plain.import_files(export)) == (3, 0, 4, [])
    assert said(plain) == [
        ("move", "Ode Marsh", "@Bea Lund see #move & the plan (https://example.com/a) if n < 5"),
        ("move", "Bea Lund", "@here ask @Ode Marsh, o@example.com"),
        ("ops", "ci", "Deployed"),
    ]
    assert stored(plain)[0].at == AT
    later = packed("later", SLACK | {"move/2023-06-22.json": [slack("U1", "Paid", 86_400)]})
    assert counts(plain.import_files(f"{later}/move/2023-06-21.json")) == (0, 2, 0, [])
    assert counts(plain.import_files(later)) == (1, 3, 4, [])


def test_discord_chat_exporter_in_csv_and_json(plain):
    rows = (
        "AuthorID,Author,Date,Content,Attachments,Reactions\n"
        '"1","ode","2023-06-21T11:14:00.0000000+02:00","Booked, ""big""\nvan","",""\n'
        '"2","bea","2023-06-21T11:15:00.0000000+02:00","Joined the server.","",""\n'
        '"2","bea","2023-06-21T11:16:00.0000000+02:00","","https://example.com/a.png",""\n'
    )
    message = {"id": "9", "timestamp": "2023-06-22T09:00:00+00:00", "content": "Paid"}
    message |= {"type": "Reply", "author": {"name": "bea", "nickname": "Bea"}}
    pin = message | {"id": "10", "type": "ChannelPinnedMessage", "content": "Pinned a message."}
    whole = {"guild": {"id": "1"}, "channel": {"id": "777"}, "messages": [message, pin]}
    export = packed("discord", {"Club - move [55555].csv": rows, "ops.json": whole})
    assert counts(plain.import_files(export)) == (2, 0, 0, [])
    assert said(plain) == [("55555", "ode", 'Booked, "big"\nvan'), ("777", "Bea", "Paid")]
    assert stored(plain)[0].at == AT


def test_discords_data_package_old_and_new(plain):
    rest = {
        "README.txt": "Welcome to your data package.",
        "account/user.json": {"id": "1", "notes": {"2": "A friend"}},
        "activity/analytics/events.json": {"event_type": "login", "message": "x"},
        "messages/index.json": {"42": "move"},
        "messages/c42/channel.json": {"id": "42"},
    }
    rows = "ID,Timestamp,Contents,Attachments\n7,2023-06-21 09:14:00+00:00,Booked <:van:12>,\n"
    old = packed("old.zip", rest | {"messages/c42/messages.csv": rows})
    assert counts(plain.import_files(old)) == (1, 0, 5, [])
    messages = [
        {"ID": 8, "Timestamp": "2023-06-22 09:00:00", "Contents": "Paid"},
        {"ID": 7, "Timestamp": "2023-06-21 09:14:00", "Contents": "Booked <:van:12>"},
    ]
    new = packed("new.zip", rest | {"messages/c42/messages.json": messages})
    assert counts(plain.import_files(new)) == (1, 1, 5, [])
    assert said(plain) == [("42", "user", "Booked :van:"), ("42", "user", "Paid")]


def test_telegram_gives_the_same_turns_from_one_chat_and_from_the_account(plain):
    sent = {"type": "message", "from": "Ode", "date_unixtime": str(SECONDS)}
    link = {"type": "text_link", "text": "Map", "href": "https://example.com"}
    messages = [
        sent | {"id": 1, "type": "service", "action": "pin_message", "text": ""},
        sent | {"id": 2, "text": ["Meet at ", {"type": "bold", "text": "noon"}]},
        sent | {"id": 3, "text": [link], "date": "2023-06-21T11:14:00"},
        sent | {"id": 4, "text": "I moved to Oslo", "forwarded_from": "Kit"},
        sent | {"id": 5, "text": "", "photo": "photos/1.jpg"},
    ]
    chat = {"name": "Move", "type": "private_group", "id": 42, "messages": messages}
    assert counts(plain.import_files(packed("one", {"result.json": chat}))) == (3, 0, 0, [])
    assert said(plain) == [
        ("42", "Kit", "I moved to Oslo"),
        ("42", "Ode", "Map (https://example.com)"),
        ("42", "Ode", "Meet at noon"),
    ]
    assert {each.at for each in stored(plain)} == {AT}
    assert stored(plain)[1].at.hour == 11
    account = {"about": "Your data.", "chats": {"about": "Your chats.", "list": [chat]}}
    assert counts(plain.import_files(packed("all", {"result.json": account}))) == (0, 3, 0, [])


FEEDBACK = [{"user_id": "u", "conversation_id": "c", "rating": "thumbsUp", "content": "{}"}]


def test_chatgpts_side_files_are_passed_over(plain):
    message = {"author": {"role": "user"}, "content": {"parts": ["Which port?"]}}
    files = {
        "conversations.json": [{"id": "c", "mapping": {"a": {"message": message}}}],
        "message_feedback.json": [{"user_id": "u", "rating": "up", "content": "Too long"}],
        "renamed.json": FEEDBACK,
        "user.json": {"id": "u", "email": "ode@example.com"},
        "shared_conversations.json": [{"id": "s", "title": "Ports"}],
        "model_comparisons.json": [],
        "file-Ab3dE9xk-notes.txt": "An upload is not a memory.",
    }
    assert counts(plain.import_files(packed("export.zip", files))) == (1, 0, 6, [])
    with pytest.raises(InputError, match="Nothing could be imported"):
        plain.import_files(packed("alone", {"message_feedback.json": FEEDBACK}))


def test_a_users_own_files_with_the_same_names_are_imported(plain):
    files = {
        "conversations.json": [{"speaker": "Ode", "text": "Booked"}],
        "projects.json": [{"text": "Heron ships in May"}],
        "users.json": [{"id": "U1", "text": "Bea likes tea"}],
        "forum.json": {
            "messages": [
                {"type": "post", "author": {"name": "A"}, "timestamp": "", "content": "Hi"}
            ]
        },
    }
    assert counts(plain.import_files(packed("mine", files))) == (4, 0, 0, [])


def claude_export(name, general):
    ports = {"p1": "- The API runs on port 8080", "p2": "- The API runs on port 9090"}
    files = {
        "conversations.json": [],
        "users.json": [{"uuid": "u", "full_name": "Ode"}],
        "projects.json": [{"uuid": "p1", "name": "Heron", "description": "A shop"}],
        "memories.json": [{"conversations_memory": general, "project_memories": ports}],
    }
    return packed(name, files)


def test_claudes_memories_are_cut_into_pieces_and_projects_stay_apart(plain):
    general = "**Work context**\n\nOde runs a bakery.\n\n**History**\n\n*Recent*\n\nOde moved."
    assert counts(plain.import_files(claude_export("a.zip", general))) == (4, 0, 3, [])
    assert {(each.heading, each.text, each.status) for each in stored(plain)} == {
        ("Work context", "Ode runs a bakery.", "active"),
        ("History > Recent", "Ode moved.", "active"),
        ("Heron", "The API runs on port 8080", "active"),
        ("p2", "The API runs on port 9090", "active"),
    }
    assert counts(plain.import_files("a.zip")) == (0, 4, 3, [])
    plain.forget(next(each.id for each in stored(plain) if each.text == "Ode moved."))
    later = plain.import_files(claude_export("b.zip", general + "\n\nOde keeps bees."))
    assert (later.added, later.known, later.forgotten, later.contested) == (1, 3, 1, 0)
