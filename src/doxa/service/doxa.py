"""The library's front: one persona's memory."""

import logging
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack
from weakref import WeakSet

from doxa.core import checks, places
from doxa.core.contention_records import Brief, Contended, TrackRecord
from doxa.core.progress import Report, silent
from doxa.core.records import (
    Answer,
    Audited,
    Caller,
    Dispute,
    Forgotten,
    Hits,
    Ids,
    Imported,
    Ingested,
    Learned,
    LearnedFile,
    Memory,
    Moment,
    Page,
    Project,
    Revision,
    Stale,
    Statement,
    Turn,
    Verification,
    Why,
)
from doxa.core.session_records import Check, Maintained
from doxa.core.settings import Settings
from doxa.core.words import Capability, Role
from doxa.models.embedder import Embedder, load_embedder
from doxa.models.reranker import Reranker, load_reranker
from doxa.models.stance import StanceModel, load_stance
from doxa.service import (
    auditing,
    common,
    contending,
    embedding,
    explaining,
    forgetting,
    health,
    ingesting,
    learning,
    maintaining,
    moving,
    reading,
    revising,
)
from doxa.service.approvals import Approvals
from doxa.service.archives import Archives
from doxa.service.constitution import Constitution
from doxa.service.context import Context
from doxa.service.crisis import Crisis
from doxa.service.dispatches import Dispatches
from doxa.service.entries import Entries
from doxa.service.forming import Extractor
from doxa.service.imports import Imports
from doxa.service.integrity import Integrity
from doxa.service.keys import Keys
from doxa.service.memoric import Memoric
from doxa.service.observations import Observations
from doxa.service.observer import Observer
from doxa.service.passports import Passports, holder
from doxa.service.persona import Persona
from doxa.service.personas import Personas, is_user
from doxa.service.quarantine import Quarantine
from doxa.service.reading import Filters
from doxa.service.session_verbs import SessionVerbs
from doxa.service.spaces import Spaces
from doxa.service.store import Site
from doxa.service.team import Team
from doxa.service.users import UserVerbs
from doxa.service.verbs import check_operator, needs, operator_only, store_wide

if TYPE_CHECKING:
    from doxa.service.importing import Options as ImportOptions

log = logging.getLogger("doxa")


class Doxa(SessionVerbs, UserVerbs):
    """One persona of the store in `home`, which is created if need be and if `create`.

    The author "operator" is the person in charge, and any other name is an agent. An instance is
    safe to share between threads, and survives a fork.
    """

    def __init__(
        self,
        home: places.Place | None = None,
        persona: str = "default",
        author: str = "operator",
        *,
        key: str | bytes | None = None,
        key_file: places.Place | None = None,
        checkpoints: places.Place | None = None,
        database_url: str | None = None,
        settings: Settings | Mapping[str, Any] | None = None,
        embedder: Embedder | str | None = None,
        stance: StanceModel | str | None = None,
        reranker: Reranker | str | None = None,
        clock: Callable[[], datetime] = datetime.now,
        create: bool = True,
    ) -> None:
        name, caller = checks.name(persona, "persona"), _caller(author)
        settings = Settings.load(settings)
        if embedder is None or isinstance(embedder, str | Path):
            chosen = settings.embedder if embedder is None else str(embedder)
            embedder = load_embedder(chosen, download=settings.download_models)
        if stance is None or isinstance(stance, str | Path):
            chosen = settings.stance if stance is None else str(stance)
            stance = load_stance(chosen, download=settings.download_models)
        if reranker is None or isinstance(reranker, str | Path):
            chosen = settings.reranker if reranker is None else str(reranker)
            reranker = load_reranker(chosen, download=settings.download_models)
        store = Site.at(home, key, key_file, checkpoints, database_url).open(
            settings, create=create
        )
        store.founding_key()
        model, width = embedding.model_name(embedder), embedder.width
        shared = Personas(
            store, lambda name: Persona(store, name, model, width, settings), settings
        )
        opened = shared.open(name)
        models = embedder, stance, reranker
        super().__init__(Context(store, opened, caller, settings, *models, clock, shared))
        self._root = weakref.ref(self)
        self._observers: WeakSet[Observer] = WeakSet()  # shared by every handle
        self.notices = [store.notice] if store.notice else []
        """What the user should be told about opening the store."""
        for notice in self.notices:
            log.warning("%s", notice)

    @needs(Capability.WRITE, "learn")
    def learn(
        self,
        text: str,
        *,
        project: str | None = None,
        kind: str = "fact",
        tags: Sequence[str] | None = None,
        attributes: Mapping[str, str] | None = None,
        confidence: float = 0.8,
        at: Moment | None = None,
        space: str = "personal",
        ref: str | None = None,
        branch: str | None = None,
        commit: str | None = None,
        key: str | None = None,
        reason: str | None = None,
        depends_on: Ids = None,
        supersedes: Ids = None,
        refines: Ids = None,
        supports: Ids = None,
        contradicts: Ids = None,
        answers: Ids = None,
        expires: Moment | None = None,
        mask: bool = True,
        classification: str | None = None,
    ) -> Learned:
        """Store a statement, durably, and say what it did to the beliefs that it met.

        `Statement` describes the options.
        """
        statement = Statement(
            text,
            kind=kind,
            tags=tags,
            attributes=attributes,
            confidence=confidence,
            at=at,
            key=key,
            reason=reason,
            ref=ref,
            branch=branch,
            commit=commit,
            depends_on=depends_on,
            supersedes=supersedes,
            refines=refines,
            supports=supports,
            contradicts=contradicts,
            answers=answers,
            expires=expires,
            mask=mask,
            classification=classification,
        )
        learned = learning.learn(self._context, statement, project, space)
        maintaining.step_if_due(self._context)
        return learned

    @needs(Capability.WRITE)
    def learn_many(
        self,
        statements: Iterable[Statement | str],
        *,
        project: str | None = None,
        space: str = "personal",
    ) -> list[Learned]:
        """Learn each in turn, with the models' work done in batches."""
        return learning.learn_many(self._context, statements, project, space)

    @needs(Capability.WRITE)
    def learn_file(
        self,
        path: places.Place,
        *,
        project: str | None = None,
        space: str = "personal",
        progress: Report = silent,
    ) -> LearnedFile:
        """Learn each line of a file: plain text, or a JSON object of `learn`'s options."""
        return learning.learn_file(self._context, places.source(path), project, space, progress)

    @needs(Capability.WRITE)
    def ingest(
        self,
        turns: Iterable[Turn],
        *,
        project: str | None = None,
        space: str = "personal",
        form: bool = False,
        extractor: Extractor | None = None,
        mask: bool = True,
        classification: str | None = None,
    ) -> Ingested:
        """Store turns in order, one memory each. A turn with a `ref` is never stored twice.

        `form` also stages the beliefs in them, as found by the gate or by an `extractor`.
        """
        ingested = ingesting.ingest(
            self._context, turns, project, space, extractor or bool(form), mask, classification
        )
        maintaining.step_if_due(self._context)
        return ingested

    @needs(Capability.WRITE)
    def import_files(self, *paths: places.Place, **options: Unpack["ImportOptions"]) -> Imported:
        """Bring in files, folders and zip archives of any known format. Again, it adds nothing."""
        from doxa.service import importing  # the readers are slow to import

        return importing.import_files(self._context, paths, options)

    @needs(Capability.READ)
    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        budget: int | None = None,
        now: Moment | None = None,
        explain: bool = False,
        rerank: bool | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """The memories that match best, within `budget` characters of text.

        `now` is the caller's time, whose offset decides which day "yesterday" is. `rerank` has a
        slower model read the leaders again. By default the setting of that name decides.
        """
        return reading.recall(
            self._context, query, filters, limit, budget, now, explain, merged=True, rerank=rerank
        )

    @needs(Capability.READ)
    def ask(
        self,
        question: str,
        *,
        budget: int | None = None,
        now: Moment | None = None,
        explain: bool = False,
        **filters: Unpack[Filters],
    ) -> Answer:
        """The memories that ground an answer, or an abstention."""
        return reading.ask(self._context, question, filters, budget, now, explain)

    @needs(Capability.READ)
    def get(self, memory_id: str) -> Memory:
        """One memory in full, whatever its project or status."""
        return common.or_there(reading.get, self._context, memory_id)

    @needs(Capability.READ)
    def why(self, memory_id: str) -> Why:
        """A memory with its premises, dependants, rivals and history."""
        return common.or_there(explaining.why, self._context, memory_id)

    @needs(Capability.READ)
    def disputes(self, project: str | None = None, *, all_projects: bool = False) -> list[Dispute]:
        """The open disputes, the latest first."""
        selection = reading.select({"project": project, "all_projects": all_projects})
        return explaining.disputes(self._context, selection)

    @needs(Capability.WRITE, "refute")
    def refute(
        self, memory_id: str, reason: str | None = None, *, dry_run: bool = False
    ) -> Revision:
        """Mark a memory false. Whatever loses its last justification falls with it."""
        return revising.refute(self._context, memory_id, reason, dry_run)

    @needs(Capability.WRITE, "restore")
    def restore(self, memory_id: str, *, dry_run: bool = False) -> Revision:
        """Undo a refutation, a supersession, an objection or a merge."""
        return revising.restore(self._context, memory_id, dry_run)

    @needs(Capability.WRITE, "confirm")
    def confirm(self, memory_id: str, *, dry_run: bool = False) -> Revision:
        """Say that a doubted or unsupported memory still holds."""
        return revising.confirm(self._context, memory_id, dry_run)

    @needs(Capability.WRITE, "settle")
    def settle(
        self, memory_id: str, rival: str | None = None, *, both: bool = False, dry_run: bool = False
    ) -> Revision:
        """Let a memory replace its rival, by default all that it has. Or say that `both` hold."""
        return revising.settle(self._context, memory_id, rival, both, dry_run)

    @needs(Capability.WRITE, "supersede")
    def supersede(self, memory_id: str, by: str, *, dry_run: bool = False) -> Revision:
        """Replace one stored memory with another."""
        return revising.supersede(self._context, memory_id, by, dry_run)

    @operator_only
    def audit(self, *, everything: bool = False, progress: Report = silent) -> Audited:
        """Judge the memories that had to wait for a model, or else every one."""
        return auditing.audit(self._context, everything, progress)

    @needs(Capability.READ)
    def contention(
        self,
        project: str | None = None,
        *,
        all_projects: bool = False,
        memoric_weight: float | None = None,
        limit: int = 20,
    ) -> list[Contended]:
        """The open questions, the most disputed first."""
        selection = reading.select({"project": project, "all_projects": all_projects})
        return contending.contention(self._context, selection, memoric_weight, limit)

    @needs(Capability.READ)
    def brief(
        self,
        question: str,
        project: str | None = None,
        *,
        budget: int = 4000,
        memoric_weight: float | None = None,
    ) -> Brief:
        """What bears on a question, given by its id or its words, and where to send it."""
        return contending.brief(self._context, question, project, budget, memoric_weight)

    @needs(Capability.READ)
    def authors(self) -> list[TrackRecord]:
        return contending.authors(self._context)

    @needs(Capability.READ)
    def memories(self, limit: int = 50, offset: int = 0, **filters: Unpack[Filters]) -> Page:
        """List memories, the last stored first."""
        return reading.memories(self._context, filters, limit, offset)

    @needs(Capability.READ)
    def projects(self) -> list[Project]:
        return reading.projects(self._context)

    @store_wide
    @operator_only
    def personas(self) -> list[str]:
        """The names of the store's personas that have been written to, without the users'."""
        names = self._context.store.personas(self.settings.lock_timeout)
        return sorted(name for name in names if not is_user(name))

    @needs(Capability.WRITE, "move")
    def move(self, memory_id: str, project: str | None) -> Memory:
        """Put a memory in another project, or with None make it global."""
        return moving.move(self._context, memory_id, project)

    @needs(Capability.FORGET, "forget")
    def forget(self, memory_id: Ids, **options: Unpack[forgetting.Options]) -> Forgotten:
        """Erase one memory's content for good, or several's. The ledger keeps that they existed."""
        return forgetting.forget(self._context, memory_id, options)

    @needs(Capability.FORGET, "forget_where")
    def forget_where(self, **where: Unpack[forgetting.Where]) -> Forgotten:
        """Erase all that meets the filters, or `everything`."""
        return forgetting.forget_where(self._context, where)

    def verify(self) -> Verification:
        """Check every event of the ledger, and that none has been cut off."""
        if self.caller.role is Role.OPERATOR:
            return self.ledger.verify()
        return replace(Integrity(self._context).verify(), events=None, root=None, ignored=())

    @operator_only
    def reindex(self, *, progress: Report = silent) -> int:
        """Embed every memory that has no vector from this embedder, and return how many."""
        return embedding.embed_all(self._context, progress)

    def as_agent(self, name: str, *, claimed: bool = False) -> Self:
        """A handle on the same open store that acts as an agent, whatever the name.

        It has the rights of that name's passport. If the agent itself has `claimed` the name,
        it has no more than a local agent's default.
        """
        name = checks.name(name, "agent's name")
        if self.caller.role is Role.AGENT and name == self.caller.name:
            return self._with(replace(self._context, session=None))
        check_operator(self._context, "act under another name")
        name += " (agent)" if name.casefold() == Role.OPERATOR else ""
        caller = Caller(name, Role.AGENT, claimed=claimed)
        return self._with(replace(self._context, caller=caller, session=None))

    def with_passport(self, token: str) -> Self:
        """A handle on the same open store that acts as the holder of this token."""
        caller = holder(self._context, token)
        return self._with(replace(self._context, caller=caller, session=None))

    @property
    def caller(self) -> Caller:
        return self._context.caller

    @operator_only
    def maintain(self, *, progress: Report = silent) -> Maintained:
        """Do at once all the upkeep that otherwise happens in small steps."""
        return maintaining.maintain(self._context, progress)

    @store_wide
    @operator_only
    def doctor(self) -> list[Check]:
        return list(health.examine(self._context))

    @property
    def constitution(self) -> Constitution:
        return Constitution(self._context)

    @property
    def spaces(self) -> Spaces:
        return Spaces(self._context)

    @property
    def passports(self) -> Passports:
        return Passports(self._context)

    @property
    def approvals(self) -> Approvals:
        return Approvals(self._context, self._with)

    @property
    def entries(self) -> Entries:
        return Entries(self._context)

    @property
    def observations(self) -> Observations:
        return Observations(self._context)

    @property
    def dispatches(self) -> Dispatches:
        return Dispatches(self._context)

    def observer(
        self, modules: Mapping[str, Any] | None = None, *, project: str | None = None
    ) -> Observer:
        """Compile the observe rules, with any that the host's own `modules` declare."""
        observer = Observer(self._context, modules, project)
        self._observers.add(observer)
        return observer

    @property
    @store_wide
    @operator_only
    def crisis(self) -> Crisis:
        return Crisis(self._context)

    @property
    def quarantine(self) -> Quarantine:
        return Quarantine(self._context)

    @property
    def imports(self) -> Imports:
        return Imports(self._context)

    @property
    @store_wide
    def archives(self) -> Archives:
        return Archives(self._context)

    @property
    def memoric(self) -> Memoric:
        return Memoric(self._context)

    @property
    @store_wide
    @operator_only
    def keys(self) -> Keys:
        return Keys(self._context)

    @property
    @store_wide
    def team(self) -> Team:
        return Team(self._context)

    @property
    def stale(self) -> Stale | None:
        """Set while reads come from this machine's view, because the database cannot be used."""
        return self._context.persona.stale

    @property
    @operator_only
    def ledger(self) -> Integrity:
        return Integrity(self._context)

    @property
    def settings(self) -> Settings:
        return self._context.settings

    @property
    def home(self) -> Path:
        return self._context.store.home

    def close(self) -> None:
        """Close the store, for every handle. On a handle it does nothing: others use the same."""
        if self._root() is not self:
            return
        for observer in list(self._observers):
            observer.close()
        self._context.personas.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _caller(author: str) -> Caller:
    name = checks.name(author, "author")
    return Caller(name, Role.OPERATOR if name == Role.OPERATOR else Role.AGENT)
