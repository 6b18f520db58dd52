"""What `import doxa` offers explains itself."""

import ast
import inspect
import textwrap
from itertools import pairwise

import pytest

import doxa
from doxa.api.awaited.layer import AsyncVerbs
from tests.frozen.surface import library

CLASSES = {
    base
    for name in doxa.__all__
    if inspect.isclass(exported := getattr(doxa, name))
    for base in exported.__mro__
    if base.__module__.startswith("doxa.")
}


def test_every_type_that_a_call_returns_is_exported():
    named = {line.split(".")[0].split("(")[0].split(" ")[0] for line in library()}
    assert named - {"doxa"} <= set(doxa.__all__)


@pytest.mark.parametrize("kind", sorted(CLASSES, key=str), ids=lambda kind: kind.__name__)
def test_every_public_class_method_and_field_has_a_docstring(kind):
    [node] = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    bare = [] if ast.get_docstring(node) else [node.name]
    for member, following in pairwise([*node.body, None]):
        if isinstance(member, ast.FunctionDef) and not ast.get_docstring(member):
            bare.append(member.name)
        elif isinstance(member, ast.Assign | ast.AnnAssign) and not isinstance(following, ast.Expr):
            borrowed = issubclass(kind, AsyncVerbs)  # tests/api/test_async.py checks those
            bare += [] if borrowed else [ast.unparse(member)]
    assert [name for name in bare if not name.startswith("_")] == []
