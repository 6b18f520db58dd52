"""The groups of rarer verbs that hang off `Doxa`."""

from __future__ import annotations

from doxa import service
from doxa.service.verbs import Verbs, operator_only, store_wide


class Groups(Verbs):
    @property
    def constitution(self) -> service.constitution.Constitution:
        return service.constitution.Constitution(self._context)

    @property
    def spaces(self) -> service.spaces.Spaces:
        return service.spaces.Spaces(self._context)

    @property
    def passports(self) -> service.passports.Passports:
        return service.passports.Passports(self._context)

    @property
    def approvals(self) -> service.approvals.Approvals:
        return service.approvals.Approvals(self._context, self._with)

    @property
    def entries(self) -> service.entries.Entries:
        return service.entries.Entries(self._context)

    @property
    def observations(self) -> service.observations.Observations:
        return service.observations.Observations(self._context)

    @property
    def dispatches(self) -> service.dispatches.Dispatches:
        return service.dispatches.Dispatches(self._context)

    @property
    @store_wide
    @operator_only
    def crisis(self) -> service.crisis.Crisis:
        return service.crisis.Crisis(self._context)

    @property
    def quarantine(self) -> service.quarantine.Quarantine:
        return service.quarantine.Quarantine(self._context)

    @property
    def imports(self) -> service.imports.Imports:
        return service.imports.Imports(self._context)

    @property
    @store_wide
    def archives(self) -> service.archives.Archives:
        return service.archives.Archives(self._context)

    @property
    def overview(self) -> service.overview.Overview:
        return service.overview.Overview(self._context)

    @property
    def memoric(self) -> service.memoric.Memoric:
        return service.memoric.Memoric(self._context)

    @property
    @store_wide
    @operator_only
    def keys(self) -> service.keys.Keys:
        return service.keys.Keys(self._context)

    @property
    @store_wide
    def team(self) -> service.team.Team:
        return service.team.Team(self._context)

    @property
    @operator_only
    def ledger(self) -> service.integrity.Integrity:
        return service.integrity.Integrity(self._context)
