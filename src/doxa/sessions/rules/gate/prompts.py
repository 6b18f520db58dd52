"""Tell a prompt that sets a task from chatter."""

from doxa.sessions.rules.gate import features, heads
from doxa.sessions.rules.gate.heads import Embed

LONGEST_CHATTER = 400  # characters


def is_task(prompt: str, embed: Embed | None = None) -> bool:
    if not any(map(str.isalnum, prompt)):
        return False
    if len(prompt) > LONGEST_CHATTER:
        return True
    trained = heads.load()
    seen = features.of_prompt(prompt, trained.chatter_words)
    if embed and (vectors := embed(trained.embedder, [prompt])) is not None:
        return bool(heads.logits(trained.task, seen, vectors[0]) >= 0)
    return bool(heads.logits(trained.task_by_words, seen) >= 0)
