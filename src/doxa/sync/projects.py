"""Notice that another machine knows this repository under another project's name.

Clones of one remote agree on the name. A repository that had no remote is named by its path.
"""

import re
import shlex

import numpy as np

from doxa.core.git import git
from doxa.engine.context import Context
from doxa.view.view import GLOBAL, View

SAMPLED = 20  # of each project's latest memories, in search of one that has a commit
_COMMIT = re.compile("[0-9a-f]{40,64}")


def other_names(context: Context) -> list[str]:
    """Advice, if a received project's memories were learned at a commit of the caller's checkout.

    A fork shares commits too, so this is left to the operator.
    """
    checkout = context.checkout
    if not (checkout and checkout.project and checkout.repository):
        return []
    return [
        f"Another machine's project {name} seems to be this repository, which is "
        f"{checkout.project} here. If so, run `doxa project {shlex.quote(name)}` in it."
        for name, commits in context.read(_commits).items()
        if name != checkout.project
        and git(checkout.repository.root, "rev-list", "--ignore-missing", "-1", *commits, "--")
    ]


def _commits(view: View) -> dict[str, list[str]]:
    columns, found = view.index.memories, {}
    for number in set(np.unique(columns.project[columns.received]).tolist()) - {GLOBAL}:
        rows = np.flatnonzero(columns.received & (columns.project == number))[-SAMPLED:]
        named = {content.commit or "" for content in map(view.content, rows) if content}
        if commits := sorted(filter(_COMMIT.fullmatch, named)):
            found[view.name(number) or ""] = commits
    return found
