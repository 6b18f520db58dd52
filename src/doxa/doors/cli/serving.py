"""The command that serves HTTP."""

from doxa.doors.cli.frame import group

app = group()
