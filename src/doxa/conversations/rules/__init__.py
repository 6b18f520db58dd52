"""Decisions about chats, over plain data and the view."""
