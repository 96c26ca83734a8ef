"""A built graph's schedule, as data and as a picture."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from .. import _api
from .._checks import check, text

_LABEL, _WIDTH, _LANE, _GAP, _LETTER = 70, 900, 26, 14, 6.7  # in pixels
_MAX_DRAWN = 2000


@dataclass(frozen=True)
class Task:
    """A node as it is scheduled. Times are in the unit of the costs."""

    name: str
    stream: int
    start: float
    cost: float
    is_critical: bool
    waits_for: tuple[int, ...]  # nodes of other streams


def read_schedule(graph: Any) -> tuple[Task, ...]:
    info, earlier, later = _api.weft_graph_info(), ctypes.c_int(), ctypes.c_int()
    check(_api.weft_graph_get_info(graph, info))
    waits: list[list[int]] = [[] for _ in range(info.nodes)]
    for number in range(info.waits):
        check(_api.weft_graph_get_wait(graph, number, ctypes.byref(earlier), ctypes.byref(later)))
        waits[later.value].append(earlier.value)
    tasks, node = [], _api.weft_node_info()
    for number, awaited in enumerate(waits):
        check(_api.weft_graph_get_node(graph, number, node))
        times = node.start, node.cost
        tasks.append(Task(text(node.name), node.stream, *times, bool(node.critical), (*awaited,)))
    return tuple(tasks)


def _top_of(task: Task) -> int:
    return _GAP // 2 + task.stream * (_LANE + _GAP)


def _box(task: Task, scale: float) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in task.name)
    x, width = _LABEL + task.start * scale, max(1.0, task.cost * scale - 6)
    room, fill = int(width / _LETTER), "#fbd9a5" if task.is_critical else "#cfe0f3"
    shown = name if len(name) <= room else "…" + name[1 - room :] if room > 1 else ""
    return (
        f'<g><title>{escape(name)}</title><rect x="{x:.1f}" y="{_top_of(task)}" rx="4"'
        f' width="{width:.1f}" height="{_LANE}" fill="{fill}"'
        f' stroke="#555"/><text x="{x + width / 2:.1f}" y="{_top_of(task) + 17}"'
        f' text-anchor="middle">{escape(shown)}</text></g>'
    )


def _wait(earlier: Task, later: Task, scale: float) -> str:
    return (
        f'<line x1="{_LABEL + (earlier.start + earlier.cost) * scale - 6:.1f}"'
        f' y1="{_top_of(earlier) + _LANE / 2}" x2="{_LABEL + later.start * scale:.1f}"'
        f' y2="{_top_of(later) + _LANE / 2}" stroke="#555" stroke-dasharray="3 2"/>'
    )


def draw(tasks: Sequence[Task]) -> str | None:
    """A lane for each stream, with the critical path in orange and the waits dashed. None where a
    picture would show nothing."""
    if not 0 < len(tasks) <= _MAX_DRAWN:
        return None
    streams = 1 + max(task.stream for task in tasks)
    scale = _WIDTH / (max(task.start + task.cost for task in tasks) or 1)
    width, height = _LABEL + _WIDTH, streams * (_LANE + _GAP)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for stream in range(streams):
        parts.append(f'<text x="4" y="{24 + stream * (_LANE + _GAP)}">stream {stream}</text>')
    parts += [_wait(tasks[number], task, scale) for task in tasks for number in task.waits_for]
    parts += [_box(task, scale) for task in tasks]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}"'
        f' font-family="sans-serif" font-size="12">{"".join(parts)}</svg>'
    )
