"""A rule is a pattern and its replacement, both in SQL, such as `toYYYYMM(:x)` and `year(:x) * 100 + month(:x)`.

:x, :y and :z match any expression, and the names in `HOLES` only those of their kind. A digit tells two of a kind
apart. In place of a pattern a rule may have a tuple of nodes' classes or of functions' names, and
 in place of a replacement a function.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from sqlglot import Dialect, exp

from ...contracts.tables import Column
from ..resolution import Statement
from .types import DATES, FLOATS, INTEGERS, TEXTS, TIMESTAMPS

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
HOLE = re.compile(rf"(?<![:\w]):((?:{'|'.join(HOLES)})\d?)\b")
PREFIX = "hole_"
FLAGS = ("desc", "negate", "is_string")  # the others, by which sqlglot remembers a dialect's habits, do not count


NativeType = Callable[[Column], str | None]


@dataclass
class Translation:
    """One query on its way to one engine."""

    statement: Statement  # whose resolved query is changed in place
    target: str  # the engine's dialect, or its name if it only borrows a dialect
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
                    pattern, function = _parsed(key, self.read_as), re.match(r"\w+(?=\()", key)
                    words = f"{topic} ({function[0]})" if function and not self.verbatim else topic
                    found[_kind(pattern)].append((words, pattern, replacement))
                else:
                    for kind in key if isinstance(key, tuple) else [key]:
                        found[(exp.Anonymous, kind) if isinstance(kind, str) else (kind, "")].append(
                            (topic, None, replacement)
                        )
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
                        _replace(node, new)
                    break


def fill(template: str, verbatim: str | None = None, /, **holes: exp.Expr) -> exp.Expr:
    whole = exp.Paren(this=_parsed(template, verbatim or "duckdb", bool(verbatim)).copy())
    for hole in [column for column in whole.find_all(exp.Column) if column.name.startswith(PREFIX)]:
        _replace(hole, holes[hole.name.removeprefix(PREFIX)].copy())
    return whole.this.pop()


def _replace(old: exp.Expr, new: exp.Expr) -> None:
    def is_operator(node: exp.Expr | None) -> bool:
        operators = exp.Binary | exp.Predicate | exp.Neg | exp.Not | exp.AtTimeZone | exp.Interval | exp.Bracket
        return isinstance(node, operators)

    if is_operator(old.parent) and is_operator(new) and not isinstance(new, exp.Interval):
        new, inner = exp.Paren(this=new), new
        new.type = inner.type
    old.replace(new)


@cache
def _parsed(sql: str, dialect: str, verbatim: bool = False) -> exp.Expr:
    reader, sql = Dialect.get_or_raise(dialect), HOLE.sub(rf"{PREFIX}\1", sql)
    parser = _verbatim(reader.parser_class)(dialect=reader) if verbatim else reader.parser()
    [parsed] = filter(None, parser.parse(reader.tokenize(sql), sql))
    return parsed


@cache
def _verbatim(parser: type) -> type:
    special = {name: parser.FUNCTION_PARSERS[name] for name in ("CAST",)}
    special |= {"EXTRACT": parser.FUNCTION_PARSERS["EXTRACT"]} if "Postgres" in parser.__name__ else {}
    return type("Verbatim", (parser,), {"FUNCTIONS": {}, "FUNCTION_PARSERS": special})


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
