"""Readers for the conversations that assistants, coding agents and messengers export."""
