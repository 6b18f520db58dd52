"""The formats that have a structure of their own, in the order in which to try them."""

from doxa.formats.chat import CHAT
from doxa.formats.claude_memories import CLAUDE_MEMORIES
from doxa.formats.conversations.chat_exports import CHATGPT, CLAUDE_AI
from doxa.formats.conversations.discord import DISCORD
from doxa.formats.conversations.slack import SLACK
from doxa.formats.conversations.telegram import TELEGRAM
from doxa.formats.conversations.transcripts import CLAUDE_CODE, CODEX
from doxa.formats.conversations.whatsapp import WHATSAPP
from doxa.formats.other_memory_tools import MCP_MEMORY, MEM0, PERDURA
from doxa.formats.tables import TABLE

FORMATS = (
    *(CLAUDE_CODE, CODEX, CHATGPT, CLAUDE_AI),
    *(SLACK, TELEGRAM, DISCORD, WHATSAPP),
    *(CLAUDE_MEMORIES, PERDURA, MCP_MEMORY, MEM0),
    *(CHAT, TABLE),
)
"""The most particular first: nearly any of them would pass for a table."""
