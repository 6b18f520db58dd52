"""Words that the judge can make nothing of."""

from random import Random


def nonsense(number: int) -> str:
    random = Random(number)
    return "".join(random.choice("bdfgklmnprtvz") + random.choice("aiou") for _ in range(5)) + "x"
