"""The groups of rarer verbs that hang off `Doxa`."""

from __future__ import annotations

import doxa
from doxa.engine.guards import Verbs, operator_only, store_wide


class Groups(Verbs):
    @property
    def constitution(self) -> doxa.Constitution:
        from doxa.beliefs.constitution import Constitution

        return Constitution(self._context)

    @property
    def spaces(self) -> doxa.Spaces:
        from doxa.sharing.spaces import Spaces

        return Spaces(self._context)

    @property
    def passports(self) -> doxa.Passports:
        from doxa.access.passports import Passports

        return Passports(self._context)

    @property
    def approvals(self) -> doxa.Approvals:
        from doxa.access.approvals import Approvals

        return Approvals(self._context, self._with)

    @property
    def entries(self) -> doxa.Entries:
        from doxa.entries.entries import Entries

        return Entries(self._context)

    @property
    def observations(self) -> doxa.Observations:
        from doxa.observations.records import Observations

        return Observations(self._context)

    @property
    def dispatches(self) -> doxa.Dispatches:
        from doxa.observations.dispatches import Dispatches

        return Dispatches(self._context)

    @property
    @store_wide
    @operator_only
    def crisis(self) -> doxa.Crisis:
        from doxa.recovery.crisis import Crisis

        return Crisis(self._context)

    @property
    def quarantine(self) -> doxa.Quarantine:
        from doxa.entries.quarantine import Quarantine

        return Quarantine(self._context)

    @property
    def imports(self) -> doxa.Imports:
        from doxa.imports.history import Imports

        return Imports(self._context)

    @property
    @store_wide
    def archives(self) -> doxa.Archives:
        from doxa.sharing.archives import Archives

        return Archives(self._context)

    @property
    def overview(self) -> doxa.Overview:
        from doxa.overview.overview import Overview

        return Overview(self._context)

    @property
    def memoric(self) -> doxa.Memoric:
        from doxa.contention.codes import Memoric

        return Memoric(self._context)

    @property
    @store_wide
    @operator_only
    def keys(self) -> doxa.Keys:
        from doxa.access.keys import Keys

        return Keys(self._context)

    @property
    @store_wide
    def team(self) -> doxa.Team:
        from doxa.access.team import Team

        return Team(self._context)

    @property
    @operator_only
    def ledger(self) -> doxa.Integrity:
        from doxa.recovery.verify import Integrity

        return Integrity(self._context)
