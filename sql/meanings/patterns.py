"""A rule is a pattern and its replacement, both in SQL, such as `toYYYYMM(:x)` and `year(:x) * 100 + month(:x)`.

:x, :y and :z match any expression, and the names in `HOLES` only those of their kind. A digit tells two of a kind
apart. In place of a pattern a rule may have a tuple of nodes' classes or of functions' names, and in place of a
replacement a function.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlglot import exp

from ...contracts.tables import Column
from ..resolution import Statement
from ..templates import PREFIX, fill, parsed, substitute
from ..types import DATES, FLOATS, INTEGERS, TEXTS, TIMESTAMPS

HOLES: dict[str, Callable[[exp.Expr], bool]] = {
    **dict.fromkeys("xyz", lambda node: not isinstance(node, exp.Distinct | exp.Order | exp.Star | exp.Any | exp.All)),
    "const": lambda node: node.is_number or node.is_string,
    "bool": lambda node: node.is_type("boolean"),
    "int": lambda node: node.is_type(*INTEGERS),
    "float": lambda node: node.is_type(*FLOATS),
    "decimal": lambda node: node.is_type("decimal"),
    "real": lambda node: node.is_type("decimal", *FLOATS),
    "text": lambda node: node.is_type(*TEXTS),
    "date": lambda node: node.is_type(*DATES),
    "timestamp": lambda node: node.is_type(*TIMESTAMPS),
    "zoned": lambda node: node.is_type("timestamptz"),
    "when": lambda node: node.is_type(*DATES, *TIMESTAMPS),
}
FLAGS = ("desc", "negate", "is_string")  # the others, by which sqlglot remembers a dialect's habits, do not count


NativeType = Callable[[Column], str | None]


@dataclass
class Translation:
    """One query on its way to one engine."""

    statement: Statement  # whose resolved query is changed in place
    dialect: str  # the engine's
    target: str  # that dialect, or the engine's name if it only borrows it
    native_type: NativeType  # the engine's own type for a column, or None if it holds the files' text
    rewritten: dict[str, None] = field(default_factory=dict)  # in words, and in the order of the rules that applied


Function = Callable[[Any, Translation], exp.Expr | None]  # gives None if it does not apply
Topics = Mapping[str, Mapping[Any, str | Function]]  # in plain words -> patterns -> replacements


class Rules:
    """Of those that match a node, the first applies. Inner nodes come first."""

    def __init__(self, *tables: Topics, read_as: str = "duckdb", verbatim: str | None = None) -> None:
        """Replacements are in DuckDB's SQL, or in the dialect `verbatim`, whose functions are then left as written."""
        self.tables, self.read_as, self.verbatim = tables, read_as, verbatim

    @cached_property
    def _by_kind(self) -> dict[tuple[type, str], list[tuple[str, exp.Expr | None, str | Function]]]:
        found = defaultdict(list)
        for topic, rules in (each for table in self.tables for each in table.items()):
            for key, replacement in rules.items():
                if isinstance(key, str):
                    pattern, function = parsed(key, self.read_as), re.match(r"\w+(?=\()", key)
                    words = f"{topic} ({function[0]})" if function and not self.verbatim else topic
                    found[_kind(pattern)].append((words, pattern, replacement))
                else:
                    for each in key if isinstance(key, tuple) else [key]:
                        kind = (exp.Anonymous, each) if isinstance(each, str) else (each, "")
                        found[kind].append((topic, None, replacement))
        return found

    def apply(self, work: Translation) -> None:
        for node in reversed(list(work.statement.resolved.dfs())):
            for words, pattern, replacement in self._by_kind.get(_kind(node), ()):
                holes: dict[str, exp.Expr] = {}
                if pattern is not None and not _matches(pattern, node, holes):
                    continue
                new = replacement(node, work) if callable(replacement) else fill(replacement, self.verbatim, **holes)
                if new is not None:
                    work.rewritten[words] = None
                    if new is not node:
                        new.type = node.type  # for the rules of the nodes around it
                        substitute(node, new)
                    break


def _kind(node: exp.Expr) -> tuple[type, str]:
    """sqlglot has one class for all the functions that it does not know."""
    is_named = isinstance(node, exp.Anonymous | exp.AnonymousAggFunc | exp.ParameterizedAgg)
    return type(node), node.name.lower() if is_named else ""


def _matches(pattern: Any, node: Any, holes: dict[str, exp.Expr]) -> bool:
    if isinstance(pattern, exp.Column) and isinstance(node, exp.Expr):
        holes[name := pattern.name.removeprefix(PREFIX)] = node
        return HOLES[name.rstrip("0123456789")](node)
    if isinstance(pattern, exp.DataType):
        return isinstance(node, exp.DataType) and (node.this, node.expressions) == (pattern.this, pattern.expressions)
    if isinstance(pattern, exp.Expr):
        while isinstance(node, exp.Paren) and not isinstance(pattern, exp.Paren):
            node = node.this
        if type(node) is not type(pattern) or any(bool(node.args.get(f)) != bool(pattern.args.get(f)) for f in FLAGS):
            return False
        return all(_matches(pattern.args.get(part), node.args.get(part), holes) for part in {*pattern.args, *node.args})
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(_matches(*pair, holes) for pair in zip(pattern, node, strict=True))
    if isinstance(pattern, str) and isinstance(node, str):
        return pattern.lower() == node.lower()
    return all(isinstance(each, int) or not each for each in (pattern, node))
