"""Bring in files of any known format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypedDict

from doxa.beliefs.constitution import Constitution
from doxa.beliefs.rules import file_edits
from doxa.core import checks, paths
from doxa.core.encoding import codec
from doxa.core.enums import Ending, Space
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import Content, Event, ImportStarted, PolicyEnded, new_id
from doxa.core.progress import Report, silent
from doxa.core.records.imports import Imported
from doxa.core.records.memory import Turn
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.git_project import repository_name
from doxa.engine.mask_secrets import masked
from doxa.engine.scratch import on_a_copy
from doxa.formats import catalog, tur
from doxa.formats.base import Document, Format, Hints, ImportedStatement, Source, Tie
from doxa.formats.files import office
from doxa.formats.files.lines import head, with_encoding
from doxa.formats.files.sources import Ignored, Naming, expand
from doxa.formats.files.zip_gzip import Expanded
from doxa.imports import load_export
from doxa.imports.closing import Closing, of_deleted_files
from doxa.imports.pending import ImportedFile, PendingStatement, Scope
from doxa.imports.report import ImportCounts
from doxa.imports.write_statements import CHUNK, StatementWriter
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
    encoding: str | None
    """The files' encoding, such as `cp1251`. By default, it is detected."""
    exclude: Sequence[str]
    """Patterns, as in `.gitignore`, for files of a folder that are to be left out."""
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
    exclude = checks.several(options.get("exclude", ()), "exclude", checks.MAX_LABELS)
    naming = cache(repository_name)
    sources = expand(files, naming, [checks.text(each, "pattern") for each in exclude])
    with on_a_copy(context) if options.get("dry_run") else nullcontext(context) as target:
        importer = _Importer(target, files, options)
        importer.find_deleted([each.resolve() for each in files if each.is_dir()], naming)
        for source in sources:
            importer.take(source)
        return importer.finish()


def import_again(context: Context, files: list[Path], gone: set[int], scope: Scope) -> Imported:
    """Read these files, and retire the wordings `gone` unless one of them now says them."""
    importer = _Importer(context, files, {"project": scope.project, "space": scope.space})
    importer.give_up(gone)
    for source in expand(files, cache(repository_name), []):
        importer.take(source)
    return importer.finish()


class _Importer:
    def __init__(self, context: Context, files: list[Path], options: ImportOptions) -> None:
        self._options, self._format = options, catalog.known(options.get("format"))
        space = checks.word(options.get("space", "personal"), Space)
        self._scope = Scope(checks.project(options.get("project")), space)
        self._mask, self._revive = bool(options.get("mask", True)), bool(options.get("revive"))
        self._encoding = codec(name) if (name := options.get("encoding")) else None
        self._report = options.get("progress", silent)
        self.tally = ImportCounts(bool(options.get("dry_run")))
        self._context = self._in_batch(context, files)
        self._writers: dict[Scope, StatementWriter] = {}
        self._loose: dict[Tie, tuple[str, int]] = {}
        self._sessions: list[tur.SessionFile] = []

    def find_deleted(self, folders: list[Path], naming: Naming) -> None:
        """Before any file is read, so that one that was renamed is followed."""
        gone = self._context.read(lambda view: of_deleted_files(view, self._scope, folders, naming))
        self.give_up(gone)

    def give_up(self, gone: set[int]) -> None:
        self._writer(self._scope).gone |= gone

    def take(self, found: Expanded | Ignored) -> None:
        tally = self.tally
        if isinstance(found, Ignored):
            tally.counts["ignored"] += found.files
        elif not isinstance(found, Source):
            tally.file, error = found
            tally.skip(None, error)
        elif not catalog.is_candidate(found):
            tally.counts["ignored"] += 1
        else:
            with self._skipping(found):
                for source in office.converted(replace(found, encoding=self._encoding)):
                    with self._skipping(source):
                        self._take_file(source)

    def finish(self) -> Imported:
        tally, context = self.tally, self._context
        for writer in self._writers.values():
            Closing(writer).retire()
        for tie in Closing(self._writer(self._scope)).tie(list(self._loose)):
            tally.file, line = self._loose[tie]
            tally.skip(line, f"Its link ({tie.relation}) leads to a record that is not here.")
        for each in load_sessions(context, self._sessions, self._scope.project):
            tally.counts.update(added=each.added, known=each.known)
        if not any(tally.counts[each] for each in ("added", "known", "retired", "forgotten")):
            first = tally.problems[0] if tally.problems else None
            raise InputError(
                f"Nothing could be imported. {first or 'No file holds anything to keep.'}"
            )
        started = context.read(
            lambda view: view.policies.get(ImportStarted, context.batch_id or "")
        )
        if started:
            ended = PolicyEnded(started.policy.id, Ending.FINISHED, context.stamp())
            context.write(lambda view: Change([Event(ended)]))
        return tally.result(started.policy.id if started else None)

    @contextmanager
    def _skipping(self, source: Source) -> Iterator[None]:
        self.tally.file = source.name
        try:
            yield
        except InputError as error:
            self.tally.skip(None, error)

    def _take_file(self, source: Source) -> None:
        source, guessed = with_encoding(source, None)
        start = head(source)
        if self._format == catalog.OWN or (not self._format and load_export.recognises(start)):
            self._reload(source)
        elif not self._format and catalog.is_side_file(start, source):
            self.tally.counts["ignored"] += 1
        else:
            self._read(source, self._choose(start, source))
            self.tally.tell(guessed)

    def _writer(self, scope: Scope) -> StatementWriter:
        if scope not in self._writers:
            options = self.tally, self._revive, self._report
            self._writers[scope] = StatementWriter(self._context, scope, *options)
        return self._writers[scope]

    def _in_batch(self, context: Context, files: list[Path]) -> Context:
        """One that was interrupted goes on under its own id, so that it can be undone whole."""
        names = [str(each) if str(each) == "-" else str(paths.path(each)) for each in files]
        subject = self._scope.digest(context.caller.name, names)

        def unfinished(view: View) -> str | None:
            context.access(view).check_writing(self._scope.space, self._scope.project)
            held = view.policies.in_force(ImportStarted, subject)
            return held[-1].policy.id if held and "-" not in names else None

        started = ImportStarted(
            context.read(unfinished) or new_id(), subject, context.stamp_in(None), *self._scope
        )
        named, _ = masked(
            Content(checks.text("\n".join(names)[: checks.MAX_QUERY] or "deleted files"))
        )
        return replace(context, batch=Event(started, named))

    def _choose(self, start: str, source: Source) -> Format:
        """A document that has been emptied, or has lost its structure, is still that document."""
        if name := self._format or source.format:
            return catalog.FORMATS[name]
        document = self._scope.document(source.identity, edited=True)
        if not self._context.read(lambda view: file_edits.unretired(view, "document", document)):
            return catalog.recognise(start, source)
        edited = (each for each in catalog.FORMATS.values() if each.edited)
        return next((f for f in edited if f.recognises(start, source)), catalog.FORMATS["markdown"])

    def _read(self, source: Source, chosen: Format) -> None:
        tally, skipped = self.tally, self.tally.counts["skipped"]
        embeds = not tally.dry_run
        turns = TurnWriter(self._context, *self._scope, revive=self._revive, embeds=embeds)
        open_file = cache(
            lambda scope: ImportedFile(self._context, scope, source, chosen, self._mask)
        )
        waiting: dict[Scope, list[PendingStatement]] = {self._scope: []}
        tally.formats[chosen.name] += 1

        def keep(line: int, statement: ImportedStatement) -> None:
            scope = self._scope
            if statement.exported and scope.project is None:
                scope = scope._replace(project=checks.project(statement.exported.project))
            piece = open_file(scope).prepare(line, statement)
            if piece.draft.links:  # a wrong id costs only this line
                self._context.read(
                    lambda view: self._writer(scope).learner.stated(view, piece.draft)
                )
            waiting.setdefault(scope, []).append(piece)
            if len(waiting[scope]) == CHUNK and not chosen.edited:
                self._writer(scope).store(open_file(scope), waiting.pop(scope), whole=False)

        for batch in ingest.batches(self._turns(source, chosen, keep)):
            self._store_turns(turns, batch)
        whole = skipped == tally.counts["skipped"]
        for scope, pieces in waiting.items():
            self._writer(scope).store(open_file(scope), pieces, whole=whole)

    def _turns(
        self, source: Source, chosen: Format, keep: Callable[[int, ImportedStatement], None]
    ) -> Iterator[ingest.TurnDraft]:
        """Read the file, and yield its turns. All else is taken on the way."""
        seen = Seen()
        for line, item in chosen.read(source, Hints(self._options.get("day_first"), self._report)):
            try:
                match item:
                    case InputError():
                        raise item
                    case Turn():
                        yield ingest.draft(item, self._mask, seen)._replace(line=line)
                    case ImportedStatement():
                        keep(line, item)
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
        if self._options.get("form"):
            self.tally.counts["staged"] += len(ingest.form(self._context, stored.ids, None).staged)

    def _take_document(self, document: Document) -> None:
        if self._scope.space is not Space.PERSONAL:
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
        if not held.version:
            constitution.set(document.text)
        self.tally.counts["known" if held.version else "added"] += articles

    def _reload(self, source: Source) -> None:
        done = load_export.reload(self._context, source, report=self._report)
        self.tally.formats[catalog.OWN] += 1
        self.tally.counts.update(added=done.added, known=done.known, forgotten=done.forgotten)
        for problem in done.problems:
            self.tally.skip(problem.line, problem.reason)
