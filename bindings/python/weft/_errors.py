"""The exceptions."""

from typing import Any

from ._result import Result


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
    """A solve has ended short of its tolerance, or a graph's loop short of its bound. A graph's has
    neither attribute: its arrays and its nodes have those."""

    x: Any  # the best iterate
    result: Result
