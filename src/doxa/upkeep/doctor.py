"""What is wrong with a store, and how to mend it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from doxa.beliefs import audit
from doxa.core.enums import CLAIMS, Status
from doxa.core.errors import DoxaError, InputError, StorageError
from doxa.core.records.sessions import Check
from doxa.engine.context import Context
from doxa.engine.rules.access import retained_since
from doxa.engine.rules.filters import Selection, wanted
from doxa.models.loading import RUNTIME_ADVICE, has_runtime
from doxa.models.stance import is_absent
from doxa.observations.observer import rules_in_force
from doxa.recovery.verify import Integrity, with_other_personas
from doxa.upkeep import maintain
from doxa.upkeep.models import models
from doxa.upkeep.synced_folders import synced_folder_around
from doxa.view.access_mask import overdue
from doxa.view.index_entry import among, code
from doxa.view.view import View

WORRYING = 0.1  # the share of beliefs that may be disputed or in doubt


def examine(context: Context) -> Iterator[Check]:
    yield _key(context)
    yield _rules(context)
    yield from _sync(context)
    if server := context.store.server:
        try:
            server.manifest()
        except StorageError as error:
            yield Check("database", str(error), "Run `doxa crisis read unreachable-database`.")
            return
        yield Check("database", f"The ledger is in {server.address}.")
    result = Integrity(context).verify()
    for damaged in with_other_personas(context, result).damaged:
        yield Check("personas", f"Damaged: {damaged}.", "Run `doxa crisis status`.")
    if late := _overdue_elsewhere(context):
        detail = f"{late:,} memories of other personas are past their space's retention."
        yield Check("retention", detail, "Run `doxa maintain`.")
    if not result.ok:
        problem = f"It is bad at position {result.position}: {result.problem}."
        yield Check(
            "ledger",
            problem,
            "Run `doxa crisis read damaged-ledger`.",
        )
        return
    anchored = result.anchored or not result.events
    remedy = None if anchored else "This machine has no checkpoint. Run `doxa verify --accept`."
    yield Check("ledger", f"Whole, with {result.events:,} events.", remedy)
    if context.persona.notices:
        yield Check("team", " ".join(context.persona.notices), "Run `doxa key import FILE`.")
    if result.ignored:
        told = f"{len(result.ignored):,} events were ignored. `doxa team list` shows them."
        yield Check("team", told)
    yield from context.read(lambda view: list(_contents(view, context)))
    yield from _models(context)


def _models(context: Context) -> Iterator[Check]:
    selected = [each for each in models(context.settings) if each.selected]
    if selected and not has_runtime():
        yield Check("models", "They are off: onnxruntime is not installed.", RUNTIME_ADVICE)
        return
    for model in selected:
        remedy = None if model.ready else "Run `doxa models pull`."
        yield Check(
            model.role, f"{model.source} is {'ready' if model.ready else 'not fetched'}.", remedy
        )


def _overdue_elsewhere(context: Context) -> int:
    retained, count = retained_since(context.settings, context.now()), 0
    for folder in context.other_folders() if retained else ():
        with suppress(DoxaError):  # it is reported as damaged
            if name := context.store.persona_in(folder, context.settings.lock_timeout):
                there = context.in_persona(name).unguarded()
                count += there.read(lambda view: int(overdue(view.index.memories, retained).sum()))
    return count


def _key(context: Context) -> Check:
    file = context.store.keyring.file
    if file is None:
        return Check("key", f"It comes from {context.store.keyring.source}.")
    if os.name == "posix" and file.stat().st_mode & 0o077:
        return Check("key", f"Others can read {file}.", "Run `chmod 600` on it.")
    if file.is_relative_to(context.store.home):
        return Check(
            "key",
            f"{file} lies in the data folder, and so in its backups.",
            "Move it out, and set DOXA_KEY_FILE.",
        )
    return Check("key", f"It is in {file}. Keep a backup of it.")


def _sync(context: Context) -> Iterator[Check]:
    store = context.store
    if not store.server and (around := synced_folder_around(store.home)):
        yield Check(
            "data folder",
            f"It lies in {around}, which a sync tool carries. Copying open databases loses writes.",
            "Move it out, set DOXA_HOME, and share memory with `doxa sync LOCATION`.",
        )
    if store.syncs:
        from doxa.sync.status import checks

        yield from checks(context)


def _rules(context: Context) -> Check:
    try:
        rules = rules_in_force(context.settings)
    except InputError as error:
        return Check("rules", str(error), "Mend it in the config file: nothing is observed.")
    detail = f"{sum(rule.enabled for rule in (*rules.observe, *rules.enrich)):,} are in force."
    if rules.dormant:
        detail += f" Overrides that wait for a host to declare them: {', '.join(rules.dormant)}."
    return Check("rules", detail)


def _contents(view: View, context: Context) -> Iterator[Check]:
    columns, chore = view.index.memories, "Run `doxa maintain`."
    if context.persona.scrub_pending:
        yield Check(
            "view",
            "A forget is not yet scrubbed from the logs.",
            "Close other readers, and run `doxa maintain`.",
        )
    else:
        yield Check("view", f"Current, at event {view.position:,}.")
    live = wanted(view, Selection(all_projects=True))
    missing = int(live[view.index.unembedded()].sum())
    can_embed = context.embedder.id != "none" and has_runtime()
    yield Check(
        "vectors",
        f"{live.sum() - missing:,} of {live.sum():,} memories have them.",
        chore if missing and can_embed else None,
    )
    statuses = view.beliefs.table.status[live & among(columns.kind, CLAIMS)]
    for name, status, remedy in (
        ("disputed", Status.CONTESTED, "Run `doxa disputes`, and settle them."),
        (
            "stale",
            Status.DOUBTED,
            "Find them with `doxa list --status doubted`, and confirm or refute each.",
        ),
    ):
        count = int((statuses == code(status)).sum())
        share = count / max(len(statuses), 1)
        detail = f"{count:,} of {len(statuses):,} beliefs ({share:.0%}) are {status}."
        yield Check(name, detail, remedy if share > WORRYING else None)
    able = can_embed and not is_absent(context.stance)
    unjudged = len(audit.waiting(view, context.stance)) if able else 0
    unslept = sum(row.material > row.distilled for row in maintain.overdue(view, context))
    detail = f"{unslept:,} sessions wait for sleep, and {unjudged:,} memories for the judge."
    yield Check("upkeep", detail, chore if unslept or unjudged else None)
