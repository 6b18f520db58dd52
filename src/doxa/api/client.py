"""The library's front: one persona's memory."""

from __future__ import annotations

import logging
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self, Unpack
from weakref import WeakSet

import doxa
from doxa.api.beliefs import BeliefVerbs
from doxa.api.conversations import ConversationVerbs
from doxa.api.groups import Groups
from doxa.api.sessions import SessionVerbs
from doxa.api.syncing import SyncVerbs
from doxa.api.users import UserVerbs
from doxa.conversations.background import Background
from doxa.core import checks
from doxa.core.enums import Capability, Role
from doxa.core.paths import Place, source
from doxa.core.progress import Report, silent
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.imports import Imported, LearnedFile
from doxa.core.records.memory import (
    Answer,
    Caller,
    Hits,
    Ids,
    Ingested,
    Learned,
    Memory,
    Moment,
    Page,
    Project,
    Statement,
    Turn,
)
from doxa.core.records.sessions import Check, Maintained
from doxa.core.records.verification import Stale, Verification
from doxa.core.settings import Settings
from doxa.engine import common_persona, embed
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.engine.git_project import checkout_at
from doxa.engine.guards import check_operator, needs, operator_only, store_wide
from doxa.engine.open_persona import Persona
from doxa.engine.persona_pool import PersonaPool, is_user
from doxa.engine.rules.access import refuse_application
from doxa.engine.store import StoreLocation
from doxa.models.embedder import Embedder, load_embedder
from doxa.models.reader import Reader, load_reader
from doxa.models.reranker import Reranker, load_reranker
from doxa.models.stance import StanceModel, load_stance

log = logging.getLogger("doxa")


class Doxa(BeliefVerbs, ConversationVerbs, SessionVerbs, SyncVerbs, UserVerbs, Groups):
    """A memory store, opened on one persona.

    An instance is safe to share between threads, and survives a fork.

    Args:
        home: The data folder. By default `DOXA_HOME`, or else the platform's.
        persona: Which of the store's separate memories to open.
        author: Who acts. "operator" is the person in charge, and any other name is an agent.
        key: The keys as text, in place of a key file.
        key_file: Where the keys are kept.
        checkpoints: The folder in which this machine notes each ledger's length.
        database_url: A PostgreSQL URL, to keep the ledgers there.
        settings: Overrides of the config file.
        embedder: A model's name or folder, or your own `Embedder`.
        stance: The same, for the judge's `StanceModel`.
        reranker: The same, for the `Reranker`.
        reader: The same, for the `Reader` of `ask`.
        clock: Returns the current time.
        create: Whether to create the store if there is none.
        checkout: A folder in a git repository. Its project's memories get its branch and commit,
            and are checked against its files and its merged branches.

    Example:
        ```python
        with Doxa() as memory:
            memory.learn("The API runs on port 8080")
            print(memory.recall("which port?")[0].text)
        ```
    """

    def __init__(
        self,
        home: Place | None = None,
        persona: str = "default",
        author: str = "operator",
        *,
        key: str | bytes | None = None,
        key_file: Place | None = None,
        checkpoints: Place | None = None,
        database_url: str | None = None,
        settings: Settings | Mapping[str, Any] | None = None,
        embedder: Embedder | str | None = None,
        stance: StanceModel | str | None = None,
        reranker: Reranker | str | None = None,
        clock: Callable[[], datetime] = datetime.now,
        create: bool = True,
        checkout: Place | None = None,
        reader: Reader | str | None = None,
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
        if reader is None or isinstance(reader, str | Path):
            chosen = settings.reader if reader is None else str(reader)
            reader = load_reader(chosen, download=settings.download_models)
        store = StoreLocation.at(home, key, key_file, checkpoints, database_url).open(
            settings, create=create
        )
        store.founding_key()
        model, width = embed.model_name(embedder), embedder.width
        shared = PersonaPool(
            store, lambda name: Persona(store, name, model, width, settings), settings
        )
        opened = shared.open(name)
        models = embedder, stance, reranker, reader
        context = Context(store, opened, caller, settings, *models, clock, shared)
        super().__init__(
            replace(context, checkout=None if checkout is None else checkout_at(checkout))
        )
        self._root = weakref.ref(self)
        self._background = Background()
        self._observers: WeakSet[doxa.Observer] = WeakSet()  # shared by every handle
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
        """Store a statement, and return what it did to the memories that were there.

        It may repeat one, outdate a claim of one, replace one or dispute one. See
        `Learned.outcome`.

        Args:
            text: What to remember, worded to make sense on its own.
            project: Its project. By default it is global.
            kind: A `Kind`, such as fact, rule, decision or preference.
            tags: Labels that filters can match.
            attributes: Named values that filters can match.
            confidence: How sure you are, from 0 to 1.
            at: When it became true. By default, now.
            space: personal, community, public or crisis.
            ref: Where it came from, such as a file or a URL.
            branch: The git branch on which it was learned.
            commit: The git commit at which it was learned.
            key: A slot with one current value, such as `api.port`.
            reason: Why it was decided or rejected.
            depends_on: Its premises. It falls if one of them is refuted.
            supersedes: Memories that it replaces.
            refines: Memories that it narrows.
            supports: Memories that it backs.
            contradicts: Memories that it disputes.
            answers: Questions that it answers.
            expires: When to hide it. By default, never.
            mask: Whether to mask secrets in it.
            classification: Its tier. By default, its space's.

        Example:
            ```python
            port = memory.learn("The API runs on port 8080", project="shop")
            memory.learn("Probe localhost:8080", depends_on=port.id, project="shop")
            ```
        """
        from doxa.beliefs.learn import learn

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
        learned = learn(self._context, statement, project, space)
        self._keep_up()
        return learned

    @needs(Capability.WRITE, "correct")
    def correct(self, memory_id: str, text: str) -> Learned:
        """Replace a memory's whole text. Its premises, labels, date and expiry carry over."""
        from doxa.beliefs.amend import correct

        return correct(self._context, self.get(memory_id).id, text)

    @needs(Capability.WRITE)
    def amend(self, memory_id: str, old: str, new: str, *, mask: bool = True) -> Learned:
        """Replace one claim of a memory, and keep the rest.

        The result is a new memory, with the old one's premises, labels, date and expiry.

        Args:
            memory_id: A current memory.
            old: Words that occur in it exactly once.
            new: What takes their place. An empty text removes them.
            mask: Whether to mask secrets.

        Example:
            ```python
            memory.amend(note.id, old="Glacier", new="B2")
            ```
        """
        from doxa.beliefs.amend import amend

        return amend(self._context, memory_id, old, new, mask)

    @needs(Capability.WRITE)
    def learn_many(
        self,
        statements: Iterable[Statement | str],
        *,
        project: str | None = None,
        space: str = "personal",
    ) -> list[Learned]:
        """Learn several statements in turn. None is stored if one is malformed."""
        from doxa.beliefs.learn import learn_many

        return learn_many(self._context, statements, project, space)

    @needs(Capability.WRITE)
    def learn_file(
        self,
        path: Place,
        *,
        project: str | None = None,
        space: str = "personal",
        progress: Report = silent,
        encoding: str | None = None,
    ) -> LearnedFile:
        """Learn each line of a file: plain text, or a JSON object of `learn`'s options."""
        from doxa.beliefs.learn import learn_file

        return learn_file(self._context, source(path), project, space, progress, encoding)

    @needs(Capability.WRITE)
    def ingest(
        self,
        turns: Iterable[Turn],
        *,
        project: str | None = None,
        space: str = "personal",
        form: bool = False,
        extractor: doxa.Extractor | None = None,
        mask: bool = True,
        classification: str | None = None,
    ) -> Ingested:
        """Store the turns of a conversation, one memory each.

        Args:
            turns: The messages, in order. One with a `ref` is not stored again if it is resent.
            project: Their project. By default they are global.
            space: The space to store them in.
            form: Also stage the lasting statements that Doxa finds in them.
            extractor: Your own function to find those, such as a call to an LLM.
            mask: Whether to mask secrets.
            classification: Their tier. By default, the space's.

        Example:
            ```python
            memory.ingest([Turn("Ana", "I moved to Ghent", conversation="c1")], form=True)
            ```
        """
        from doxa.sessions.ingest import ingest

        ingested = ingest(
            self._context, turns, project, space, extractor or bool(form), mask, classification
        )
        self._keep_up()
        return ingested

    @needs(Capability.WRITE)
    def import_files(self, *paths: Place, **options: Unpack[doxa.ImportOptions]) -> Imported:
        """Import files, folders and zip archives. Importing them again adds only what is new.

        `ImportOptions` describes the options.

        Example:
            ```python
            print(memory.import_files("CLAUDE.md", "docs", project="shop").added)
            ```
        """
        from doxa.imports.import_files import import_files

        return import_files(self._context, paths, options)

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
        """Search by words and meaning, and return the current memories that match best.

        Args:
            query: What to look for.
            limit: The most hits to return.
            budget: The most characters of text in all. Long hits are cut to excerpts.
            now: The caller's time, whose offset decides which day "yesterday" is.
            explain: Give each hit the `signals` behind its score.
            rerank: Have a slower model reorder the best hits. By default, as the setting says.
            **filters: Where to look and what to keep. See `Filters`.

        Example:
            ```python
            for hit in memory.recall("how do we deploy?", project="shop"):
                print(hit.score, hit.marked_text())
            ```
        """
        from doxa.search.with_common import recall_in_both

        return recall_in_both(
            self._context, query, filters, limit, budget, now, explain, rerank=rerank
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
        """Return the memories that answer a question, or abstain if none does.

        Args:
            question: One specific question.
            budget: The most characters of text in all the citations.
            now: The caller's time, whose offset decides which day "yesterday" is.
            explain: Give the `signals` behind the confidence.
            **filters: Where to look and what to keep. See `Filters`.

        Example:
            ```python
            answer = memory.ask("Which port does the API use?")
            print(answer.reason if answer.abstained else answer.citations[0].text)
            ```
        """
        from doxa.search.ask_with_common import ask_in_both

        return ask_in_both(self._context, question, filters, budget, now, explain)

    @needs(Capability.READ)
    def get(self, memory_id: str) -> Memory:
        """Return one memory in full, whatever its project or status."""
        from doxa.engine.get_and_list import get

        return common_persona.or_there(get, self._context, memory_id)

    @needs(Capability.READ)
    def memories(self, limit: int = 50, offset: int = 0, **filters: Unpack[Filters]) -> Page:
        """List memories, the last stored first."""
        from doxa.engine.get_and_list import memories

        return memories(self._context, filters, limit, offset)

    @needs(Capability.READ)
    def projects(self) -> list[Project]:
        """List the projects, each with its number of memories."""
        from doxa.engine.get_and_list import projects

        return projects(self._context)

    @store_wide
    @operator_only
    def personas(self) -> list[str]:
        """List the names of the personas that have been written to, apart from users' own."""
        names = self._context.store.personas(self.settings.lock_timeout)
        return sorted(name for name in names if not is_user(name))

    @needs(Capability.WRITE, "move")
    def move(self, memory_id: str, project: str | None) -> Memory:
        """Put a memory in another project, or with None make it global."""
        from doxa.beliefs.move import move

        return move(self._context, memory_id, project)

    @needs(Capability.FORGET, "forget")
    def forget(self, memory_id: Ids, **options: Unpack[doxa.ForgetOptions]) -> Forgotten:
        """Erase the content of one memory or several, for good. The ledger keeps that they existed.

        Args:
            memory_id: An id, or a list of ids.
            **options: See `ForgetOptions`.

        Example:
            ```python
            receipt = memory.forget(secret.id, copies=True)
            ```
        """
        from doxa.forget.forget import forget

        return forget(self._context, memory_id, options)

    @needs(Capability.FORGET, "forget_where")
    def forget_where(self, **where: Unpack[doxa.ForgetFilters]) -> Forgotten:
        """Erase every memory that meets the `ForgetFilters`, for good."""
        from doxa.forget.forget import forget_where

        return forget_where(self._context, where)

    def verify(self) -> Verification:
        """Check every event of the ledger, and that none has been cut off.

        For the operator it checks the store's other personas too, users' included.
        """
        from doxa.recovery.verify import Integrity, with_other_personas

        refuse_application(self.caller)
        if self.caller.role is Role.OPERATOR:
            return with_other_personas(self._context, self.ledger.verify())
        return replace(Integrity(self._context).verify(), events=None, root=None, ignored=())

    @operator_only
    def reindex(self, *, progress: Report = silent) -> int:
        """Embed every memory that has no vector from this embedder, and return how many."""
        return embed.embed_all(self._context, progress)

    def as_agent(self, name: str, *, claimed: bool = False) -> Self:
        """Return a handle on the same open store that acts as the agent of this name.

        It has the rights of that name's passport. If the agent itself has `claimed` the name, it
        has no more than a local agent's default rights.
        """
        name = checks.name(name, "agent's name")
        if self.caller.role is Role.AGENT and name == self.caller.name:
            return self._with(replace(self._context, session=None))
        check_operator(self._context, "act under another name")
        name += " (agent)" if name.casefold() == Role.OPERATOR else ""
        caller = Caller(name, Role.AGENT, claimed=claimed)
        return self._with(replace(self._context, caller=caller, session=None))

    def in_checkout(self, folder: Place) -> Self:
        """Return a handle on the same open store that has this folder as its `checkout`."""
        return self._with(replace(self._context, checkout=checkout_at(folder)))

    def with_passport(self, token: str) -> Self:
        """Return a handle on the same open store that acts as the holder of this token."""
        from doxa.access.passports import holder

        caller = holder(self._context, token)
        return self._with(replace(self._context, caller=caller, session=None))

    def observer(
        self, modules: Mapping[str, Any] | None = None, *, project: str | None = None
    ) -> doxa.Observer:
        """Return an `Observer` of a host's messages, with any rules that its `modules` declare."""
        from doxa.observations.observer import Observer

        observer = Observer(self._context, modules, project)
        self._observers.add(observer)
        return observer

    @property
    def caller(self) -> Caller:
        """Who this handle acts as."""
        return self._context.caller

    @operator_only
    def maintain(self, *, progress: Report = silent) -> Maintained:
        """Do at once, in every persona, the upkeep that otherwise happens in small steps."""
        from doxa.upkeep.maintain import maintain

        return maintain(self._context, progress)

    @store_wide
    @operator_only
    def doctor(self) -> list[Check]:
        """Check the store's health, and return each check with its remedy."""
        from doxa.upkeep.doctor import examine

        return list(examine(self._context))

    @property
    def stale(self) -> Stale | None:
        """How old reads are while the database cannot be reached, or else None."""
        return self._context.persona.stale

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self._context.settings

    @property
    def home(self) -> Path:
        """The data folder."""
        return self._context.store.home

    def close(self) -> None:
        """Close the store, for every handle. On a handle it does nothing: others use the same."""
        if self._root() is not self:
            return
        for observer in list(self._observers):
            observer.close()
        self._background.close()
        self._context.personas.close()

    def _keep_up(self) -> None:
        from doxa.upkeep.maintain import step_if_due

        step_if_due(self._context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _caller(author: str) -> Caller:
    name = checks.name(author, "author")
    return Caller(name, Role.OPERATOR if name == Role.OPERATOR else Role.AGENT)
