"""For two texts with one set of parameters: the values of each column, and which of them pass each condition."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from math import prod
from random import Random
from typing import Any, TypeVar

from .conditions import Calculator, Condition, Demands, Name
from .constraints import Row, Schema
from .values import beyond, near, plain

MOST_COMBINATIONS = 2000
MOST_CONSTANTS = 40  # for one column, as from a long IN list

Member = TypeVar("Member", bound=Hashable)


def merged(groups: Iterable[Sequence[Member]]) -> dict[Member, tuple[Member, ...]]:
    """For each member, all that are in a group with it, directly or through others."""
    whole: dict[Member, tuple[Member, ...]] = {}
    for group in groups:
        members = tuple(dict.fromkeys(each for member in group for each in whole.get(member, (member,))))
        whole |= dict.fromkeys(members, members)
    return whole


class Domains:
    def __init__(
        self, schema: Schema, texts: Sequence[Demands], checks: Sequence[Demands], calculator: Calculator
    ) -> None:
        self.schema, self.calculator = schema, calculator
        columns = {(table.name, column.name): column for table in schema.tables.values() for column in table.columns}
        keys = (
            [(child.table, own), (parent.table, target)]
            for child, parent in schema.references
            for own, target in zip(child.columns, parent.columns, strict=True)
        )
        compared = ([name for name in group if name in columns] for own in texts for group in own.compared())
        self.peers = merged([*([name] for name in columns), *keys, *compared])
        constants: dict[Name, list[Any]] = defaultdict(list)
        for names, values in (each for own in (*texts, *checks) for each in own.constants()):
            for peer in dict.fromkeys(peer for name in names for peer in self.peers.get(name, ())):
                constants[peer] += values
        self.plain = {name: plain(column) for name, column in columns.items()}
        self.near = {name: near(column, _spread(constants[name])) for name, column in columns.items()}
        self.all: dict[Name, list[Any]] = {}
        for name, column in columns.items():
            values = [*self.plain[name], *self.near[name], *beyond(column, self.near[name]), *[None] * column.nullable]
            self.all[name] = list(dict.fromkeys(values))
        self._passing: dict[tuple[Condition, bool], list[Row]] = {}

    def passing(self, condition: Condition, holds: bool = True) -> list[Row]:
        """Values for its cells on which it is true, or else on which it is false."""
        if (condition, holds) not in self._passing:
            choices, draw = [self.all[cell.name] for cell in condition.cells], Random(0)
            sample = (tuple(map(draw.choice, choices)) for _ in range(MOST_COMBINATIONS))
            rows = tuple(product(*choices) if prod(map(len, choices)) <= MOST_COMBINATIONS else sample)
            outcomes = list(zip(rows, self.evaluated(condition, rows), strict=True))
            for truth in (True, False):
                self._passing[condition, truth] = [row for row, outcome in outcomes if outcome == truth]
        return self._passing[condition, holds]

    def evaluated(self, condition: Condition, rows: tuple[Row, ...]) -> list[Any]:
        columns = tuple(self.schema.column(*cell.name) for cell in condition.cells)
        return self.calculator.values(condition.sql, columns, rows)


def _spread(constants: list[Any]) -> list[Any]:
    """A sample of many. A pattern equals its own text, and must not be taken for it."""
    distinct = list({(type(each), str(each)): each for each in constants}.values())
    return distinct if len(distinct) <= MOST_CONSTANTS else Random(0).sample(distinct, MOST_CONSTANTS)
