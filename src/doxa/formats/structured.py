"""The formats that have a structure of their own, in the order in which to try them."""

from doxa.formats.chat import CHAT
from doxa.formats.chat_exports import CHATGPT, CLAUDE_AI
from doxa.formats.other_memory_tools import MCP_MEMORY, MEM0, PERDURA
from doxa.formats.tables import TABLE
from doxa.formats.transcripts import CLAUDE_CODE, CODEX

FORMATS = (CLAUDE_CODE, CODEX, CHATGPT, CLAUDE_AI, PERDURA, MCP_MEMORY, MEM0, CHAT, TABLE)
"""The most particular first: nearly any of them would pass for a table."""
