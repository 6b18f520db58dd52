"""Messages, and a store that already holds hundreds of turns and facts."""

from itertools import product

from doxa import Turn

THINGS = "bicycle kettle violin printer greenhouse canoe camera mattress telescope oven".split()  # noqa: SIM905
TROUBLES = "rattles squeaks leaks wobbles overheats rusts flickers jams smells drifts".split()  # noqa: SIM905


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def turns(memory, **filters):
    return [each.text for each in memory.memories(1000, kind="turn", **filters).memories[::-1]]


def facts(memory):
    listed = memory.memories(1000, kind=["fact", "preference", "rule", "decision", "insight"])
    return [each.text for each in listed.memories[::-1]]


def crowd(memory):
    said = []
    for number, (thing, trouble) in enumerate(product(THINGS, TROUBLES)):
        chat = f"old{number // 10}"
        said += [
            Turn("user", f"My {thing} {trouble}, what can I do?", conversation=chat),
            Turn("assistant", f"Have a {thing} that {trouble} serviced.", conversation=chat),
        ]
    memory.ingest(said)
    return memory
