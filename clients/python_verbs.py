"""The Python client's verbs, from the HTTP door's catalog and the library's signatures."""

import ast
import inspect
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import doxa
from doxa.doors.http import catalog
from doxa.doors.http.operation import Operation

Group = dict[str, Operation]
"""By path."""

_IMPORTS = """
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import doxa
from doxa.client.route import Remote, awaited, served
from doxa.core.records.memory import Ids, Moment, UserId
"""


def source(notice: str) -> str:
    """Return the module `doxa.client.verbs`."""
    groups: dict[str, Group] = defaultdict(dict)
    for path, operation in catalog.VERBS.items():
        groups[operation.verb.rpartition(".")[0]][path] = operation
    main = groups.pop("")
    lines = [
        f'"""The verbs that `doxa serve` offers, with the library\'s signatures.\n\n{notice}\n"""',
        '# mypy: disable-error-code="empty-body"',
        "# ruff: noqa: A002",
        _IMPORTS,
    ]
    for name, group in groups.items():
        about = f"The served methods of `Doxa.{name}`"
        lines += _plain(f"_{name.title()}", about, group)
        lines += _awaited(f"_Async{name.title()}", f"_{name.title()}", about, group)
    about = "The served methods of `Doxa`"
    lines += _plain("ServedVerbs", about, main)
    lines += [_property(name, f"_{name.title()}") for name in groups]
    lines += _awaited("AsyncServedVerbs", "ServedVerbs", about, main)
    lines += [_property(name, f"_Async{name.title()}") for name in groups]
    return _ruff("format", _ruff("check --fix-only --select=F401,I", "\n".join(lines)))


def _plain(title: str, about: str, group: Group) -> list[str]:
    lines = [f'class {title}(Remote):\n    """{about}."""']
    for path, operation in group.items():
        shape = {name: getattr(operation, name) for name in ("writes", "under", "paged")}
        options = "".join(f", {name}={value!r}" for name, value in shape.items() if value)
        lines += [
            f"    @served({path!r}{options})",
            f"    def {_signature(operation)}:",
            f'        """{operation.summary}"""',
        ]
    return lines


def _awaited(title: str, plain: str, about: str, group: Group) -> list[str]:
    lines = [f'class {title}(Remote):\n    """{about}, awaited."""']
    for operation in group.values():
        name = operation.verb.rpartition(".")[2]
        lines += [f"    {name} = awaited({plain}.{name})", f'    """{operation.summary}"""']
    return lines


def _property(name: str, title: str) -> str:
    return (
        f"    @property\n    def {name}(self) -> {title}:\n"
        f'        """The served methods of `Doxa.{name}`."""\n        return {title}(self._send)'
    )


def _signature(operation: Operation) -> str:
    """As the library spells it, without the arguments that the server does not take."""
    [node] = ast.parse(textwrap.dedent(inspect.getsource(operation.method))).body
    assert isinstance(node, ast.FunctionDef)
    arguments, parameters = node.args, inspect.signature(operation.method).parameters
    taken = operation.request.__struct_fields__
    arguments.kwonlyargs = [each for each in arguments.kwonlyargs if each.arg in taken]
    defaults = (parameters[each.arg].default for each in arguments.kwonlyargs)  # not their names
    arguments.kw_defaults = [
        None if each is inspect.Parameter.empty else ast.Constant(each) for each in defaults
    ]
    spelled = f"{node.name}({ast.unparse(arguments)}) -> {ast.unparse(node.returns or node)}"
    exported = "|".join(vars(doxa)["__all__"])
    spelled = re.sub(rf"(?<![\w.'])({exported})\b", r"doxa.\1", spelled)
    # Quoted, since looking up the filters' types would import the store.
    return re.sub(r"Unpack\[(.*?)\]", r'Unpack["\1"]', spelled)


def _ruff(command: str, text: str) -> str:
    return subprocess.check_output(
        [sys.executable, "-m", "ruff", *command.split(), "--quiet", "--stdin-filename=verbs.py"],
        input=text,
        encoding="utf-8",
        cwd=Path(__file__).parent.parent,
    )
