"""The groups of rarer verbs that hang off `Doxa`."""

from __future__ import annotations

from dataclasses import replace

import doxa
from doxa.engine.guards import Verbs, operator_only, store_wide


class Groups(Verbs):
    """The properties of `Doxa` that each lead to a group of rarer methods."""

    @property
    def constitution(self) -> doxa.Constitution:
        """The persona's identity, principles and axioms."""
        from doxa.beliefs.constitution import Constitution

        return Constitution(self._context)

    @property
    def spaces(self) -> doxa.Spaces:
        """Space policies, promotion, export and publishing."""
        from doxa.sharing.spaces import Spaces

        return Spaces(self._context)

    @property
    def passports(self) -> doxa.Passports:
        """What each agent may do."""
        from doxa.access.passports import Passports

        return Passports(self._context)

    @property
    def approvals(self) -> doxa.Approvals:
        """The agents' calls that wait for the operator."""
        from doxa.access.approvals import Approvals

        return Approvals(self._context, self._with)

    @property
    def entries(self) -> doxa.Entries:
        """Entries with a payload, and key-value items."""
        from doxa.entries.entries import Entries

        return Entries(self._context)

    @property
    def observations(self) -> doxa.Observations:
        """Structured records of what happened."""
        from doxa.observations.records import Observations

        return Observations(self._context)

    @property
    def dispatches(self) -> doxa.Dispatches:
        """The observe rules, run within the call, for a host in another process."""
        from doxa.observations.dispatches import Dispatches

        return Dispatches(self._context)

    @property
    @store_wide
    @operator_only
    def crisis(self) -> doxa.Crisis:
        """The runbooks, and what has gone wrong with the store."""
        from doxa.recovery.crisis import Crisis

        return Crisis(self._context)

    @property
    def quarantine(self) -> doxa.Quarantine:
        """What came from outside with no classification."""
        from doxa.entries.quarantine import Quarantine

        return Quarantine(self._context)

    @property
    def imports(self) -> doxa.Imports:
        """The imports so far, and undoing one."""
        from doxa.imports.history import Imports

        return Imports(self._context)

    @property
    @store_wide
    def archives(self) -> doxa.Archives:
        """Sealed packages in a folder or a bucket."""
        from doxa.sharing.archives import Archives

        return Archives(replace(self._context, checkout=None))

    @property
    def overview(self) -> doxa.Overview:
        """Read-only views, as the inspector shows them."""
        from doxa.overview.overview import Overview

        return Overview(self._context)

    @property
    def memoric(self) -> doxa.Memoric:
        """Memoric codes, and the experiments that test them."""
        from doxa.contention.codes import Memoric

        return Memoric(self._context)

    @property
    @store_wide
    @operator_only
    def keys(self) -> doxa.Keys:
        """The store's keys."""
        from doxa.access.keys import Keys

        return Keys(self._context)

    @property
    @store_wide
    def team(self) -> doxa.Team:
        """The people who share this persona."""
        from doxa.access.team import Team

        return Team(self._context)

    @property
    @operator_only
    def ledger(self) -> doxa.Integrity:
        """Checks and proofs of the ledger."""
        from doxa.recovery.verify import Integrity

        return Integrity(self._context)
