"""Putting Doxa into the programs that host agents, and taking it out again."""

from doxa.doors.hosts.checking import Installation, installations
from doxa.doors.hosts.installing import plan_install, plan_uninstall
from doxa.doors.hosts.plans import Plan

__all__ = ["Installation", "Plan", "installations", "plan_install", "plan_uninstall"]
