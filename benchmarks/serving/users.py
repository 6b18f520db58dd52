"""A store of many users, each with a stretch of a real conversation and a word of their own."""

import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

from benchmarks import datasets
from benchmarks.speed.corpus import opened
from doxa import Embedder, Turn

USERS, TURNS = 200, 200
MARK = re.compile(r"plum\d+tree")


def mark(user: int) -> str:
    """A word that only this user ever says."""
    return f"plum{user}tree"


class Users:
    def __init__(self, data: Path, embedder: Embedder, cache: Path) -> None:
        self._embedder, self._built = embedder, cache / f"users-{USERS}-{TURNS}"
        chats = list(datasets.locomo(data / "locomo"))
        self._turns = [turn for chat in chats for turn in chat.turns]
        self.questions = [question.text for chat in chats for question in chat.questions]

    def store(self, home: Path) -> Path:
        """A copy of the store. It is built once."""
        if not (self._built / "done").exists():
            shutil.rmtree(self._built, ignore_errors=True)
            with opened(self._built, self._embedder, stance=None, judge_turns=1) as memory:
                for user in range(USERS):
                    start = random.Random(user).randrange(len(self._turns) - TURNS)
                    own = Turn("user", f"My code word is {mark(user)}.")
                    memory.for_user(user).ingest([*self._turns[start : start + TURNS], own])
            (self._built / "done").touch()
        with opened(self._built, self._embedder) as memory:
            for user in range(USERS):
                memory.for_user(user).memories(1)  # so that a new layout is built only once
        return Path(shutil.copytree(self._built, home))

    def said(self, chance: random.Random) -> str:
        return chance.choice(self._turns).text

    def history(self, count: int, tag: str) -> list[Turn]:
        """The conversations again and again, as new ones."""
        rounds = (divmod(number, len(self._turns)) for number in range(count))
        return [
            replace(turn, conversation=f"{lap} {turn.conversation}", ref=f"{lap} {n}", tags=[tag])
            for lap, n in rounds
            for turn in [self._turns[n]]
        ]
