"""What Doxa does at each moment of an agent's session."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from doxa.core import paths
from doxa.core.checks import MAX_QUERY
from doxa.core.enums import UNLISTED, VERBATIM, Kind
from doxa.core.errors import AccessError, NotFoundError, StorageError
from doxa.core.records.memory import Memory
from doxa.doors.checkouts import from_top
from doxa.doors.host_events import replies
from doxa.doors.host_events.answers import last_answer
from doxa.doors.host_events.events import Event, Moment
from doxa.doors.host_events.loaded_files import loaded_files
from doxa.doors.host_events.repeats import without_repeats
from doxa.doors.host_events.replies import Reply
from doxa.doors.host_events.state import HookState, delete_old
from doxa.doors.host_events.tool_calls import ToolCall, tool_call
from doxa.sessions.anchored_block import anchored_block
from doxa.text.frames import REQUEST_FRAME, own_words

if TYPE_CHECKING:
    from doxa import Doxa

MAX_CONTEXT = 9000  # characters; hosts take 10,000
SUBAGENT_BUDGET = 3000  # characters: its task is narrow, and there may be many of them
HITS, HITS_BUDGET = 4, 1500  # memories and characters, for a prompt or a tool call
ANCHORED = 20  # the latest notes on a file or command, of which the unshown ones are given
SAVE_REQUEST = (
    f"<{REQUEST_FRAME}>Nothing from this work is in Doxa yet. Call its learn tool once for each "
    "finding that a later session would otherwise have to find again: a root cause, a trap, an "
    "attempt that failed, a decision and its reason, or a correction from the user. Name the "
    "files and commands concerned. If there is none, save nothing. Do no other work. Then give "
    "your last answer again: unchanged if a program may be reading it, or else in one line."
    f"</{REQUEST_FRAME}>"
)


@dataclass(frozen=True)
class HookCall:
    event: Event
    memory: "Doxa"
    project: str | None
    checkout: Path
    state: HookState

    def serve(self) -> Reply:
        return {
            Moment.START: self._start,
            Moment.PROMPT: self._prompt,
            Moment.TOOL: self._tool,
            Moment.SUBAGENT: self._subagent,
            Moment.ANSWER: self._answer,
            Moment.STOP: self._stop,
            Moment.COMPACTION: self._compaction,
        }[self.event.moment]()

    def _start(self) -> Reply:
        delete_old(paths.home())
        if self.event.text("source") == "new" and self.state.briefed:
            return {}  # Copilot CLI runs this hook beside that of the first prompt, which won
        # A resumed session still has its context, but Gemini CLI may have dropped the briefing.
        if self.event.text("source") != "resume" or self.event.host == "gemini":
            self._shown.clear()
        briefing, notices = self._briefing(MAX_CONTEXT)
        if self.project is None:
            notices.append("This is no git repository, so what is learned here is global memory.")
        return replies.add_context(self.event, briefing) | replies.tell_user(self.event, notices)

    def _subagent(self) -> Reply:
        if not self.memory.session:  # waking would start one
            return {}
        return replies.add_context(self.event, self._briefing(SUBAGENT_BUDGET)[0])

    def _compaction(self) -> Reply:
        self._shown.clear()
        self.state.compacted |= not self.event.subagent
        return {}

    def _prompt(self) -> Reply:
        prompt, blocks = self.event.text("prompt"), []
        if not (words := own_words("user", prompt).strip()):
            return {}
        before_start = self.event.host == "copilot" and not self.state.briefed
        if (self.state.compacted or before_start) and not self.event.subagent:
            blocks.append(self._briefing(MAX_CONTEXT - HITS_BUDGET)[0])
        if self.memory.capture.is_task(words[:MAX_QUERY]):
            blocks.append(self._relevant_to(words))
        if not self.event.subagent:  # a subagent's prompt is not the user's
            self.state.answering_request = False
            self._capture("user", prompt)
        return replies.add_context(self.event, "\n".join(filter(None, blocks)))

    def _tool(self) -> Reply:
        if (call := tool_call(self.event)) is None:
            return {}
        self.state.unsaved_work = 0 if call.saves else self.state.unsaved_work + 1
        return {} if call.saves else replies.add_context(self.event, self._anchored_to(call))

    def _answer(self) -> Reply:
        if not (self.event.subagent or self.state.answering_request):
            self._capture("assistant", last_answer(self.event))
        return {}

    def _stop(self) -> Reply:
        if self.event.subagent:
            return {}
        self._answer()
        if not self._should_ask_to_save():
            return {}
        self.state.asked_to_save = self.state.answering_request = True
        return replies.keep_going(self.event, SAVE_REQUEST)

    def _should_ask_to_save(self) -> bool:
        """Once a session. Work is counted in the state, so where that is not kept, never."""
        enough = 0 < self.memory.settings.ask_to_save_after <= self.state.unsaved_work
        if not enough or self.state.asked_to_save or not self.event.may_continue:
            return False
        capture = self.memory.capture.state()
        return not (self.memory.stale or capture.paused or self.project in capture.off)

    @property
    def _shown(self) -> set[str]:
        return self.state.shown.setdefault(self.event.subagent, set())

    def _briefing(self, most: int) -> tuple[str, list[str]]:
        memory = self.memory
        budget = min(memory.settings.wake_budget, most)
        loaded = loaded_files(self.event.host, self.checkout, self.event.project_folder)
        woken = memory.wake(self.project, session=memory.session, budget=budget, loaded=loaded)
        if not self.event.subagent:
            self.state.briefed, self.state.compacted = True, False
        return without_repeats(woken.text, self._shown)[0], [*memory.notices, *woken.notices]

    def _relevant_to(self, prompt: str) -> str:
        """Beliefs only: turns would mostly be this very conversation."""
        block = self.memory.context(
            prompt[:MAX_QUERY],
            HITS_BUDGET,
            limit=HITS,
            counted=False,
            project=self.project,
            kind=[kind for kind in Kind if kind not in VERBATIM | UNLISTED],
        )
        text, new = without_repeats(block.text, self._shown)
        return text if new else ""

    def _anchored_to(self, call: ToolCall) -> str:
        inside = (from_top(self.checkout, self.event.cwd / path) for path in call.paths)
        notes = self.memory.anchored_to(
            paths=list(filter(None, inside)),
            command=call.command[:MAX_QUERY],
            project=self.project,
            limit=ANCHORED,
        )
        listed = {each.id: each for note in notes for each in (*self._corrections(note), note)}
        block = anchored_block(list(listed.values()), HITS_BUDGET // HITS)
        text, new = without_repeats(block, self._shown, HITS)
        return text if new else ""

    def _corrections(self, note: Memory) -> Iterator[Memory]:
        for correction in filter(None, (claim.by for claim in note.outdated)):
            with suppress(AccessError, NotFoundError):  # it is out of this agent's sight
                yield self.memory.get(correction)

    def _capture(self, speaker: str, text: str) -> None:
        if self.memory.stale or not text.strip():
            return
        try:
            self.memory.capture.turn(speaker, text, conversation=self.event.session)
        except StorageError as error:  # a busy store must not cost the prompt its context
            print(f"doxa: The turn was not captured. {error}", file=sys.stderr)
