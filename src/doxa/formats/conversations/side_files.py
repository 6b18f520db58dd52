"""The files that come with an export and hold nothing that was said: accounts, ratings, lists."""

import re
from contextlib import suppress
from typing import NamedTuple

from doxa.core.errors import InputError
from doxa.formats.base import Source
from doxa.formats.fields import Fields, string
from doxa.formats.files.json_stream import holds
from doxa.formats.files.lines import head


class _Export(NamedTuple):
    """Names such as users.json are common, so each counts only near the export's main file."""

    side_files: str
    """A pattern for their paths, from the top of the export."""
    main_files: tuple[str, ...]
    sign: str
    """A pattern for what the start of a main file holds."""


_EXPORTS = (
    _Export(  # ChatGPT and Claude.ai
        r"(?:users?|user_settings|projects|projects/[^/]+|group_chats|shopping|sora|login_history"
        r"|export_manifest|library_files|conversation_asset_file_names)\.json|chat\.html"
        r"|file[-_](?=[a-z]*(?:\d|(?-i:[A-Z])))[a-z\d]{6,}[^/]*",  # an upload
        ("conversations.json", "conversations-000.json"),
        r'"(?:mapping|chat_messages)"\s*:|\A\s*\[\s*\]',
    ),
    _Export(  # Slack
        r"(?:users|org_users|channels|groups|dms|mpims|integration_logs|canvases|lists|content_flags"
        r"|file_conversations|huddle_transcripts|[^/]+/canvas_in_the_conversation)\.json",
        ("channels.json", "users.json", "org_users.json"),
        r'"id"\s*:\s*"C[A-Z\d]+"|"real_name"\s*:',
    ),
    _Export(  # Discord's data package
        r"readme\.txt|messages/index\.json"
        r"|(?:account|activity|activities\w*|ads|programs|servers|support_tickets)/.+",
        ("messages/index.json", "Messages/index.json"),
        r'\A\s*\{\s*(?:"\d+"\s*:|\})',
    ),
    _Export(r"channel\.json", ("messages.csv", "messages.json"), r"Contents|\A\s*\[\s*\]"),
)
_DEPTH = 4  # folders between the top of an export and a side file
_OWN_NAMES = re.compile(
    r"(?:^|/)(?:message_feedback|model_comparisons|shared_conversations)[^/]*\.json$"
)
_OWN_FIELDS = (
    {"email", "chatgptplususer"},
    {"uuid", "fullname", "emailaddress"},
    {"uuid", "prompttemplate", "docs"},
)
_EMPTY_LIST = re.compile(r"\s*\[\s*\]\s*")  # a channel or a day in which nothing was said


def is_side_file(start: str, source: Source) -> bool:
    """Whether the file is to be passed over. `start` is the start of its text."""
    if _OWN_NAMES.search(source.name) or (not source.named and _EMPTY_LIST.fullmatch(start)):
        return True
    parts = re.split("[/:]", source.identity)
    for depth in range(min(_DEPTH, len(parts))):
        path = "/".join(parts[-1 - depth :])
        for export in _EXPORTS:
            named = re.fullmatch(export.side_files, path, re.IGNORECASE)
            if named and _is_above(export, source, depth):
                return True
    return holds(_is_side_record)(start, source)


def _is_above(export: _Export, source: Source, depth: int) -> bool:
    for name in export.main_files:
        with suppress(InputError):  # the import reports that file when it comes to it
            main = source.sibling("../" * depth + name)
            if main and re.search(export.sign, head(main)):
                return True
    return False


def _is_side_record(given: Fields, _within: str) -> bool:
    rated = string(given, "rating").startswith("thumbs") and "conversationid" in given
    return (rated and "userid" in given) or any(given.keys() >= each for each in _OWN_FIELDS)
