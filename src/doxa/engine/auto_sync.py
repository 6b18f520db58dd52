"""Ask for a sync in the background. A store with no location pays one look at the disk."""

from doxa.engine.context import Context


def sync_soon(context: Context) -> None:
    if context.settings.auto_sync and context.store.syncs:
        from doxa.engine.sync_process import start

        start(context)
