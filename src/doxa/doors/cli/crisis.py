"""The commands for an emergency: the crisis space, and backups."""

from doxa.doors.cli.frame import group

app = group()
