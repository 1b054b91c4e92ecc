"""Generate small databases that reach a query's rows.

Random rows seldom pass a join and a filter. So a database starts from witnesses: a row for each table that a text
mentions, made to pass its conditions. It is then disturbed, by a NULL, a duplicate, a lost row, or a value beside a
constant. Databases that gave an answer are disturbed again, since two texts differ at the edge of what they select.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from random import Random
from typing import Any

from .conditions import Calculator, Cell, Condition, Demands, Name, equated
from .constraints import Key, Rows, Schema
from .domains import Domains, merged
from .values import fitted, numbered

MOST_COPIES = 1100  # of one row, to reach HAVING count(*) > N
MOST_WITNESSES = 120  # to reach a LIMIT
MOST_STEPS = 12
FEW_ROWS = 30
MOST_REPAIRS = 20


class Generator:
    """For one set of parameters. `unread` are the columns of a text that cannot be analysed."""

    def __init__(
        self,
        schema: Schema,
        texts: Sequence[Demands],
        checks: Sequence[Demands],
        unread: Iterable[Name],
        calculator: Calculator,
        draw: Random,
    ) -> None:
        self.schema, self.texts, self.draw = schema, texts, draw
        self.domains = Domains(schema, texts, checks, calculator)
        self.checks = [condition for own in checks for condition in own.conditions.values() if condition.sql]
        read = {*unread, *(name for own in texts for name in own.columns)}
        self.read = [name for name in self.domains.all if name in read]
        self.conditions = [each for own in texts for each in own.conditions.values() if self._is_known(each)]
        identities = [{each.identity for each in own.conditions.values()} for own in texts]
        self.changed = [each for each in self.conditions if not all(each.identity in own for own in identities)]
        self.row_counts = sorted({n for own in texts for n in own.row_counts() if 1 < n < MOST_COPIES})
        self.keyed = {(key.table, column) for key in schema.unique for column in key.columns}
        self.pointing = {(child.table, column) for child, _ in schema.references for column in child.columns}
        self.answered: list[Rows] = []
        self.rows: dict[str, list[list[Any]]] = {}
        self.variety, self.nulls = 2, 0.0

    def database(self) -> Rows:
        """It may still break a key, where the keys leave few choices."""
        draw = self.draw
        self.variety, self.nulls = draw.choice((2, 2, 3, 6, 20)), draw.choice((0, 0, 0.1, 0.3))
        self.rows = {name: [] for name in self.schema.tables}
        if self.answered and draw.random() < 0.5:
            earlier = min(draw.choices(self.answered, k=2), key=size)
            self.rows = {name: list(map(list, rows)) for name, rows in earlier.items()}
            disturbances = draw.choice((1, 1, 2, 3))
        elif self.row_counts and draw.random() < 0.4 and self._add_crowd(draw.choice(self.row_counts)):
            disturbances = draw.choice((0, 0, 1))
        else:
            for _ in range(draw.choice((1, 1, 1, 2, 2, 3, 4))):
                self._add_witness()
            disturbances = draw.choice((0, 1, 1, 2, 3, 5))
        steps = (self._change_value, self._copy_row, self._remove_rows, self._add_witness)
        for step in draw.choices(steps, (5, 4, 1.5, 1.5), k=disturbances):
            step()
        self._repair()
        return {name: list(map(tuple, draw.sample(rows, len(rows)))) for name, rows in self.rows.items()}

    def reached(self, rows: Rows) -> None:
        if size(rows) <= FEW_ROWS or not self.answered or size(rows) <= size(self.answered[0]) + 2:
            self.answered.append(rows)

    def _add_witness(self, *, apart: bool = False) -> list[tuple[str, list[Any]]]:
        """`apart` gives it keys and values of its own."""
        draw, text = self.draw, self.draw.choice(self.texts)
        present = [n for n in range(len(text.mentions)) if draw.random() < (0.5 if text.may_be_absent(n) else 0.98)]
        wishes = [
            (condition, holds)
            for condition, holds in text.wishes(draw)
            if self._is_known(condition) and all(cell.mention in present for cell in condition.cells)
        ]
        if wishes and not apart and draw.random() < 0.25:  # one that only just fails
            failing, _ = draw.choice([each for each in wishes if each[0] in self.changed] or wishes)
            wishes = [(condition, holds != (condition == failing)) for condition, holds in wishes]
        values, added = self._granted(wishes, apart), []
        for mention in present:
            table = text.mentions[mention].name
            own = {cell.column: value for cell, value in values.items() if cell.mention == mention}
            added.append((table, self._add_row(table, own, apart)))
        return added

    def _granted(self, wishes: Sequence[tuple[Condition, bool]], apart: bool) -> dict[Cell, Any]:
        """Values for the cells that fulfil as many of the wishes as come easily."""
        joins = (each.cells for each, holds in wishes if holds and not each.sql)
        equal = merged([*([cell] for each, _ in wishes for cell in each.cells), *joins])
        options: dict[tuple[Cell, ...], dict[Any, None]] = {}
        for condition, holds in sorted((each for each in wishes if each[0].sql), key=lambda each: len(each[0].cells)):
            groups, rows = [equal[cell] for cell in condition.cells], self.domains.passing(condition, holds)
            for at, group in enumerate(groups):
                rows = [row for row in rows if row[at] in options[group]] if group in options else rows
            rows = [self.draw.choice(rows)] if rows and groups[1:] else rows
            for at, group in enumerate(groups) if rows else ():
                options[group] = dict.fromkeys(row[at] for row in rows)
        values = {}
        for group in dict.fromkeys(equal.values()):
            names = [cell.name for cell in group]
            if group in options:
                edges = [each for each in self.domains.near[names[0]] if each in options[group]]
                value = self.draw.choice(edges if edges and self.draw.random() < 0.6 else list(options[group]))
            elif apart or (self.keyed.intersection(names) and self.draw.random() < 0.6):
                value = self._unused(names)
            else:
                value = self._value(names[0])
            values |= dict.fromkeys(group, value)
        return values

    def _add_crowd(self, turning_point: int) -> bool:
        """About that many rows of one group, or that many groups. Large crowds are slow, and so are rare."""
        draw, number = self.draw, turning_point + self.draw.choice((-1, 0, 0, 1, 1, 2))
        if number > 12 and self.answered and draw.random() < 0.8:
            return False
        if number <= MOST_WITNESSES and draw.random() < 0.4:
            for _ in range(number):
                self._add_witness(apart=True)
        elif witness := self._add_witness(apart=draw.random() < 0.5):
            table, row = draw.choice(witness)
            tested = {cell.name for condition in self.conditions for cell in condition.cells}
            varied = [
                name for name in self.read if name[0] == table and draw.random() < (0.1 if name in tested else 0.4)
            ]
            is_staircase = number <= MOST_STEPS and draw.random() < 0.4  # groups of different sizes, for a rank
            for step in range(2, number + 1):
                changed = {name[1]: self._unused([name]) for name in varied}
                for _ in range(step if is_staircase else 1):
                    self._add_copy(table, row, changed)
        return True

    def _change_value(self) -> None:
        if (name := self._column_to_change()) and self.rows[name[0]]:
            self._set(name, self.draw.choice(self.rows[name[0]]), self._other_value(name))

    def _copy_row(self) -> None:
        name = self._column_to_change()
        table = name[0] if name else self.draw.choice(self.texts[0].mentions).name
        if self.rows[table]:
            own = [each for each in self.read if each[0] == table and self.draw.random() < 0.15]
            changed = {each[1]: self._other_value(each) for each in [*own, name] if each and self.draw.random() < 0.6}
            self._add_copy(table, self.draw.choice(self.rows[table]), changed)

    def _remove_rows(self) -> None:
        """One row or all of a table, and often the rows that point to them."""
        rows = self.rows[self.draw.choice(list(self.rows))]
        del rows[self.draw.randrange(len(rows)) if rows and self.draw.random() < 0.6 else slice(None)]
        for child, parent in self.schema.references if self.draw.random() < 0.5 else ():
            lost, own = self.schema.orphans(child, parent, self.rows), self.rows[child.table]  # pyright: ignore[reportArgumentType]
            own[:] = [row for row, key in zip(own, self.schema.values(child, own), strict=True) if key not in lost]

    def _column_to_change(self) -> Name | None:
        if self.changed and self.draw.random() < 0.35:
            return self.draw.choice(self.draw.choice(self.changed).cells).name
        return self.draw.choice(self.read) if self.read else None

    def _other_value(self, name: Name) -> Any:
        """NULL, one that is there already, one beside a constant, or any."""
        present = [value for peer in self.domains.peers[name] for value in self._column(peer)]
        kinds = [[None] * self.schema.column(*name).nullable, present, self.domains.near[name], self.domains.all[name]]
        return self.draw.choice(self.draw.choice([kind for kind in kinds if kind]))

    def _value(self, name: Name) -> Any:
        if self.schema.column(*name).nullable and self.draw.random() < self.nulls:
            return None
        if self.domains.near[name] and self.draw.random() < 0.4:
            return self.draw.choice(self.domains.near[name])
        return self.draw.choice(self.domains.plain[name][: self.variety])

    def _unused(self, names: Sequence[Name]) -> Any:
        taken, column = {value for name in names for value in self._column(name)}, self.schema.column(*names[0])
        values = (numbered(column, number) for number in count(len(taken) + 1))
        return next(value for tries, value in enumerate(values) if value not in taken or tries > len(taken))

    def _column(self, name: Name) -> list[Any]:
        position = self.schema.position(*name)
        return [row[position] for row in self.rows[name[0]]]

    def _set(self, name: Name, row: list[Any], value: Any) -> None:
        """Unless the column cannot hold it."""
        column = self.schema.column(*name)
        if (held := fitted(column, value)) is not None or (value is None and column.nullable):
            row[self.schema.position(*name)] = held

    def _add_row(self, table: str, given: dict[str, Any], apart: bool = False) -> list[Any]:
        def free(name: Name, nullable: bool) -> Any:
            if name in self.keyed or (apart and name in self.read and self.draw.random() < 0.7):
                return self._unused([name])
            if name in self.read:
                return self._value(name)
            return None if nullable and name in self.pointing else self.domains.plain[name][0]

        row = [free((table, column.name), column.nullable) for column in self.schema.tables[table].columns]
        for column, value in given.items():
            self._set((table, column), row, value)
        self.rows[table].append(row)
        return row

    def _add_copy(self, table: str, row: list[Any], changed: dict[str, Any]) -> None:
        """With a key of its own. Of a key of several columns, one that no join needs is changed."""
        copy = list(row)
        for column, value in changed.items():
            self._set((table, column), copy, value)
        for key in (each for each in self.schema.unique if each.table == table):
            if self.schema.values(key, [copy])[0] in self.schema.values(key, self.rows[table]):
                names = [(table, column) for column in key.columns]
                name = self.draw.choice([each for each in names if each not in self.read] or names)
                self._set(name, copy, self._unused([name]))
        self.rows[table].append(copy)

    def _repair(self) -> None:
        self._break_cycles()
        for _ in range(MOST_REPAIRS):
            for condition in self.checks:
                self._obey(condition)
            for key in self.schema.unique:
                self._keep_first(key)
            complete = True
            for child, parent in self.schema.references:
                for values in self.schema.orphans(child, parent, self.rows):  # pyright: ignore[reportArgumentType]
                    self._add_row(parent.table, dict(zip(parent.columns, values, strict=True)))
                    complete = False
            if complete:
                return

    def _obey(self, check: Condition) -> None:
        """A row that fails gets the passing values that are most like its own."""
        key = Key(check.cells[0].table, tuple(cell.column for cell in check.cells))
        for row, values in zip(self.rows[key.table], self.schema.values(key, self.rows[key.table]), strict=True):
            if self.domains.evaluated(check, (values,))[0] in (True, None) or not self.domains.passing(check):
                continue
            offered = self.draw.choices(self.domains.passing(check), k=50)
            nearest = max(offered, key=lambda other: sum(a == b for a, b in zip(values, other, strict=True)))
            for cell, value in zip(check.cells, nearest, strict=True):
                self._set(cell.name, row, value)

    def _keep_first(self, key: Key) -> None:
        rows, kept = self.rows[key.table], {}
        for number, (row, values) in enumerate(zip(rows, self.schema.values(key, rows), strict=True)):
            kept.setdefault(number if None in values else values, row)
        rows[:] = kept.values()

    def _break_cycles(self) -> None:
        """A recursive query may never end on them. Where it joins a table to itself, rows point one way only."""
        for one, other in equated([own for own in self.texts if own.is_recursive]):
            if one[0] == other[0] and self.schema.position(*one) < self.schema.position(*other):
                rows = self.rows[one[0]]
                pairs = zip(rows, self._column(one), self._column(other), strict=True)
                rows[:] = [row for row, a, b in pairs if type(a) is not type(b) or a is None or a > b]

    def _is_known(self, condition: Condition) -> bool:
        return all(cell.name in self.domains.all for cell in condition.cells)


def size(rows: Rows) -> int:
    return sum(map(len, rows.values()))
