"""The part of `Doxa` that keeps several machines in step."""

from __future__ import annotations

import doxa
from doxa.core.paths import Place
from doxa.core.progress import Report, silent
from doxa.engine.guards import Verbs, operator_only, store_wide


class SyncVerbs(Verbs):
    """The methods of `Doxa` for sync. They concern every persona of the store."""

    @store_wide
    @operator_only
    def sync(self, location: Place | None = None, *, progress: Report = silent) -> doxa.Synced:
        """Exchange memories with your other machines, through a folder or a bucket.

        The location is remembered. From then on, `wake` and `sleep` start a sync in the
        background, and `maintain` runs one.

        Args:
            location: A folder that another tool carries, or a URL such as `s3://bucket/doxa`.
                By default, the one that was last given.
            progress: Called with how much is done, and how much there is.
        """
        from doxa.sync.sync import sync

        return sync(self._context, location, progress)

    @store_wide
    @operator_only
    def sync_status(self) -> doxa.SyncStatus:
        """Return when each machine was last heard from, without reaching the location."""
        from doxa.sync.status import status

        return status(self._context)

    @store_wide
    @operator_only
    def stop_sync(self) -> None:
        """Stop syncing on this machine. Its memories and the location's files stay."""
        from doxa.sync.setup import leave

        leave(self._context)
