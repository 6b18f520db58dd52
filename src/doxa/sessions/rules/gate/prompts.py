"""Tell a prompt that sets a task from chatter."""

import re

_CHATTER = frozenset(
    """a again ahead all and that this commit continue cool do done fine for go good great it let
    lgtm looks makes me nice no now ok okay on perfect please proceed push s sense sounds sure
    thank thanks the them then to try up work works yeah yep yes you""".split()  # noqa: SIM905
)


def is_task(prompt: str) -> bool:
    return not _CHATTER.issuperset(re.findall(r"\w+", prompt.lower()))
