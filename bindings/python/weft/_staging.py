"""Copies of host fields on a plan's GPU."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from . import _api
from ._arrays import Array, Family
from ._checks import check
from ._context import Context, Handle


class Staging:
    """Each position of the fields keeps its memory from call to call."""

    def __init__(self, where: Context) -> None:
        self._where = where
        self._memory: dict[int, Handle] = {}

    def upload(self, fields: Sequence[Array], family: Family) -> list[int]:
        """Returns their addresses on the GPU, and 0 for None."""
        where, addresses = self._where, [0] * len(fields)
        for at, field in enumerate(fields):
            if field is None:
                continue
            if at not in self._memory:
                free = partial(_free, where)
                self._memory[at] = Handle(
                    where, _api.weft_malloc, free, where._handle, field.nbytes
                )
            addresses[at] = self._memory[at].pointer.value or 0
            check(_api.weft_copy(where._handle, addresses[at], family.address(field), field.nbytes))
        return addresses

    def download(self, fields: Sequence[Array], family: Family, positions: Iterable[int]) -> None:
        for at in positions:
            if (field := fields[at]) is not None:
                source = self._memory[at].pointer
                check(
                    _api.weft_copy(self._where._handle, family.address(field), source, field.nbytes)
                )


def _free(where: Context, pointer: Any) -> None:
    _api.weft_free(where._handle, pointer.contents)
