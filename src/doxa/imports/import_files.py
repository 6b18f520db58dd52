"""Bring in files of any known format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypedDict

from doxa.beliefs.constitution import Constitution
from doxa.beliefs.learner import BATCH
from doxa.beliefs.rules import file_edits
from doxa.core import checks, paths
from doxa.core.enums import Ending, Space
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import Content, Event, ImportStarted, PolicyEnded, new_id
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Imported, Turn
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.git_project import repository_name
from doxa.engine.mask_secrets import masked
from doxa.formats import catalog, tur
from doxa.formats.base import Document, Format, Hints, ImportedStatement, Source, Tie
from doxa.formats.files.lines import head
from doxa.formats.files.sources import expand
from doxa.imports import load_export
from doxa.imports.report import ImportCounts
from doxa.imports.write_statements import ClaimWriter, PendingStatement
from doxa.sessions import ingest
from doxa.sessions.ingest import Seen, TurnWriter
from doxa.sessions.load_files import load_sessions
from doxa.view.view import View


class ImportOptions(TypedDict, total=False):
    """The options of `Doxa.import_files`."""

    project: str | None
    """The project to import into. By default, global memory."""
    space: str
    """The space to import into."""
    format: str | None
    """The files' format. By default, each is recognised by its content."""
    day_first: bool | None
    """How to read 03/04/2025, if its file gives no clue."""
    form: bool
    """Also stage the beliefs in the turns."""
    mask: bool
    """Whether to mask secrets."""
    revive: bool
    """Also import lines whose memories were forgotten."""
    dry_run: bool
    """Only report what would be imported."""
    progress: Report
    """Called with how much is done, and the total."""


def import_files(
    context: Context, given: Sequence[paths.Place], options: ImportOptions
) -> Imported:
    """A bad line costs only that line, and a bad file only that file."""
    for name in options.keys() - ImportOptions.__annotations__.keys():
        known = ", ".join(ImportOptions.__annotations__)
        raise InputError(f"{checks.shown(name)} is not an option of an import. They are: {known}.")
    if not given:
        raise InputError("Give a file, a folder, a zip archive, or - for standard input.")
    files = [paths.source(each) for each in given]
    importer = _Importer(context, files, options)
    for source in expand(files, cache(repository_name)):
        if isinstance(source, Source):
            importer.take(source)
        else:
            importer.tally.file, error = source
            importer.tally.skip(None, error)
    return importer.finish()


class _Importer:
    def __init__(self, context: Context, files: list[Path], options: ImportOptions) -> None:
        self._options, self._format = options, catalog.known(options.get("format"))
        self._project = checks.project(options.get("project"))
        self._space = checks.word(options.get("space", "personal"), Space)
        self._mask, self._revive = bool(options.get("mask", True)), bool(options.get("revive"))
        self.tally = ImportCounts(bool(options.get("dry_run")))
        self._claims = ClaimWriter(
            context, self._project, self._space, self.tally, self._mask, self._revive
        )
        self._context = self._claims.context = self._in_batch(context, files)
        self._loose: dict[Tie, tuple[str, int]] = {}
        self._sessions: list[tur.SessionFile] = []

    def take(self, source: Source) -> None:
        self.tally.file = source.name
        if not catalog.is_candidate(source):
            self.tally.counts["ignored"] += 1
            return
        try:
            start = head(source)
            if self._format == catalog.OWN or (not self._format and load_export.recognises(start)):
                self._reload(source)
            elif not self._format and catalog.is_side_file(start, source):
                self.tally.counts["ignored"] += 1
            else:
                self._read(source, self._choose(start, source))
        except InputError as error:
            self.tally.skip(None, error)

    def finish(self) -> Imported:
        tally, context = self.tally, self._context
        for tie in self._claims.tie(list(self._loose)):
            if not tally.dry_run:  # its ends may be among what would have been added
                tally.file, line = self._loose[tie]
                tally.skip(line, f"Its link ({tie.relation}) leads to a record that is not here.")
        for each in load_sessions(context, self._sessions, self._project, dry_run=tally.dry_run):
            tally.counts.update(added=each.added, known=each.known)
        if not any(tally.counts[each] for each in ("added", "known", "retired", "forgotten")):
            first = tally.problems[0] if tally.problems else None
            raise InputError(
                f"Nothing could be imported. {first or 'No file holds anything to keep.'}"
            )
        started = context.read(
            lambda view: view.policies.get(ImportStarted, context.batch_id or "")
        )
        if started and not tally.dry_run:
            ended = PolicyEnded(started.policy.id, Ending.FINISHED, context.stamp())
            context.write(lambda view: Change([Event(ended)]))
        return tally.result(started.policy.id if started else None)

    def _in_batch(self, context: Context, files: list[Path]) -> Context:
        """One that was interrupted goes on under its own id, so that it can be undone whole."""
        names = [str(each) if str(each) == "-" else str(paths.path(each)) for each in files]
        subject = self._claims.digest(context.caller.name, names)

        def unfinished(view: View) -> str | None:
            context.access(view).check_writing(self._space, self._project)
            held = view.policies.in_force(ImportStarted, subject)
            return held[-1].policy.id if held and "-" not in names else None

        scope = self._project, self._space
        started = ImportStarted(
            context.read(unfinished) or new_id(), subject, context.stamp_in(None), *scope
        )
        named, _ = masked(Content(checks.text("\n".join(names)[: checks.MAX_QUERY])))
        return replace(context, batch=Event(started, named))

    def _choose(self, start: str, source: Source) -> Format:
        """A document that has been emptied, or has lost its structure, is still that document."""
        if self._format:
            return catalog.FORMATS[self._format]
        document = self._claims.document(source)
        if not self._context.read(lambda view: file_edits.unretired(view, "document", document)):
            return catalog.recognise(start, source)
        edited = (each for each in catalog.FORMATS.values() if each.edited)
        return next((f for f in edited if f.recognises(start, source)), catalog.FORMATS["markdown"])

    def _read(self, source: Source, chosen: Format) -> None:
        tally, claims = self.tally, self._claims
        scope = self._context, self._project, self._space
        turns = TurnWriter(*scope, revive=self._revive, dry_run=tally.dry_run)
        document = claims.document(source) if chosen.edited else None
        pieces: list[PendingStatement] = []
        skipped = tally.counts["skipped"]
        claims.repeats.clear()
        tally.formats[chosen.name] += 1

        def drafts() -> Iterator[ingest.TurnDraft]:
            for each in self._prepared(source, chosen):
                if not isinstance(each, PendingStatement):
                    yield each
                    continue
                pieces.append(each)
                if len(pieces) == BATCH and not document:
                    claims.store(pieces)
                    pieces.clear()

        for batch in ingest.batches(drafts()):
            self._store_turns(turns, batch)
        if document:
            claims.store_edition(pieces, document, whole=skipped == tally.counts["skipped"])
        else:
            claims.store(pieces)

    def _prepared(
        self, source: Source, chosen: Format
    ) -> Iterator[ingest.TurnDraft | PendingStatement]:
        hints = Hints(self._options.get("day_first"), self._options.get("progress", silent))
        seen = Seen()
        for line, item in chosen.read(source, hints):
            try:
                match item:
                    case InputError():
                        raise item
                    case Turn():
                        yield ingest.draft(item, self._mask, seen)._replace(line=line)
                    case ImportedStatement():
                        yield self._claims.piece(line, item, source, edited=chosen.edited)
                    case Tie():
                        self._loose[item] = source.name, line
                    case Document():
                        self._take_document(item)
            except (InputError, NotFoundError) as error:
                self.tally.skip(None if isinstance(item, Document) else line, error)

    def _store_turns(self, turns: TurnWriter, batch: list[ingest.TurnDraft]) -> None:
        stored = turns.store(batch)
        self.tally.counts.update(added=stored.added, known=stored.known)
        self.tally.tell(stored.notices)
        for each in stored.buried:
            self.tally.skip_forgotten(each.line)
        if self._options.get("form") and not self.tally.dry_run:
            self.tally.counts["staged"] += len(ingest.form(self._context, stored.ids, None).staged)

    def _take_document(self, document: Document) -> None:
        if self._space is not Space.PERSONAL:
            raise InputError(f"A {document.kind} is personal, and cannot go into another space.")
        if document.kind == "session":
            day_first = self._options.get("day_first")
            self._sessions.append(tur.read_session(document.text, day_first, self.tally.skip))
            return
        constitution, articles = Constitution(self._context), len(tur.articles(document.text))
        held = constitution.get()
        if held.version and tur.articles(held.document) != tur.articles(
            masked(Content(document.text))[0].text
        ):
            raise InputError("This persona has a constitution. `doxa persona load` replaces it.")
        if not (held.version or self.tally.dry_run):
            constitution.set(document.text)
        self.tally.counts["known" if held.version else "added"] += articles

    def _reload(self, source: Source) -> None:
        report = self._options.get("progress", silent)
        done = load_export.reload(self._context, source, dry_run=self.tally.dry_run, report=report)
        self.tally.formats[catalog.OWN] += 1
        self.tally.counts.update(added=done.added, known=done.known, forgotten=done.forgotten)
        for problem in done.problems:
            self.tally.skip(problem.line, problem.reason)
