"""The task graph of a time step. docs/graph.md explains each kind of node."""

from .graph import Graph
from .recorder import Node
from .scalar import Scalar
from .schedule import Task

__all__ = ["Graph", "Node", "Scalar", "Task"]
