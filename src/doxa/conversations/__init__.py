"""Chats with an application's users: store them, form facts, and say who the user is."""
