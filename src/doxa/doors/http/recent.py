"""The server's state for each caller, which must not grow for ever."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TypeVar

Value = TypeVar("Value")


class Recent(OrderedDict[Hashable, Value]):
    """Holds the `most` that were last used. It is not safe between threads."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def use(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self:
            self[key] = make()
        self.move_to_end(key)
        if len(self) > self._most:
            self.popitem(last=False)
        return self[key]
