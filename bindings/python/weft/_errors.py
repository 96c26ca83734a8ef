"""Statuses as exceptions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from . import _api

if TYPE_CHECKING:
    from ._solve import Result


class Error(Exception):
    """Any failure of Weft."""


class ArgumentError(Error, ValueError):
    """A wrong shape, device, option or file content, or a size past a limit."""


class DTypeError(Error, TypeError):
    """An array of the wrong element type, or something that is no array."""


class FileError(Error, OSError):
    """A file cannot be opened, read or written."""


class OutOfMemory(Error, MemoryError):
    """On the host or on the GPU."""


class NotConverged(Error):
    """A solve has ended short of its tolerance."""

    x: Any  # the last iterate
    result: "Result"


_CLASSES = {
    _api.WEFT_ERR_ARGUMENT: ArgumentError,
    _api.WEFT_ERR_LIMIT: ArgumentError,
    _api.WEFT_ERR_FORMAT: ArgumentError,
    _api.WEFT_ERR_FILE: FileError,
    _api.WEFT_ERR_MEMORY: OutOfMemory,
}


def text(letters: bytes) -> str:
    return letters.decode(errors="replace")


def check(status: int) -> None:
    if status:
        raise _CLASSES.get(status, Error)(text(_api.weft_last_error()))


@contextmanager
def or_else(abstain: Callable[[], object]) -> Iterator[None]:
    """Around the checks before a collective call. A rank that fails them must still make the call,
    with arguments that the library refuses, or the others would wait for it."""
    try:
        yield
    except Exception:
        abstain()
        raise


def names_of(name_function: Callable[[int], bytes | None]) -> list[str]:
    return [text(name or b"") for name in takewhile(bool, map(name_function, count()))]


def number_of(what: str, name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise ArgumentError(f"{what} is {name!r}, but must be one of {', '.join(names)}")
    return names.index(name)
