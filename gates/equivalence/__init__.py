"""Gate: a rewrite gives the original's answer on many small generated databases. This is a test, and not a proof."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from random import Random
from time import monotonic
from typing import Generic, TypeVar

import pyarrow as pa

from ...contracts.workload import Query
from ...sql.resolution import resolve
from ...sql.statements import if_possible
from ...storage.scratch_duckdb import scratch_duckdb
from ...storage.tables.arrow import rows_of
from ..answers import is_empty
from .conditions import Calculator, Demands, Name, equated
from .constraints import Rows, Schema
from .counterexamples import broken_constraints, fewest_rows
from .databases import Generator, size
from .differences import Judge, Pair, Text, Trial
from .engines import Scratch

DATABASES = 500
SEED = 1
SEARCH_SECONDS = 180  # only a slow engine meets this limit, and the result then counts fewer databases
MOST_HANGS = 3
ON_SLOW_ENGINES = 50  # one in so many databases runs there even if the stand-in sees no difference
MOST_CONSTRAINTS = 8
FURTHER_CHANCES = 100
Kind = TypeVar("Kind", bound=Scratch, covariant=True)


@dataclass(frozen=True)
class Counterexample:
    pair: Pair  # with the parameters that show it
    rows: Rows
    trial: Trial
    constraint: str | None = None  # with it declared, the search finds no difference
    columns: Sequence[Name] = ()  # those that the texts read


@dataclass(frozen=True)
class Outcome:
    databases: int  # those on which both texts were compared
    not_empty: int  # those of them on which the original gave more than it does on empty tables
    counterexample: Counterexample | None = None
    cut_short: bool = False  # by the time limit or by hangs, so that another run may get further


@dataclass(frozen=True)
class Engines(Generic[Kind]):
    source: Kind  # runs the original
    target: Kind  # runs the rewrite. The same object, except for a replacement file
    stand_in: Kind | None = None  # DuckDB, to search through the translation where those two are slow


def compare_texts(
    schema: Schema,
    pairs: Sequence[Pair],
    engines: Engines[Scratch],
    databases: int = DATABASES,
    seed: int = SEED,
    progress: Callable[[float], None] = lambda _: None,
    *,
    explain: bool = True,
) -> Outcome:
    """`pairs` has both texts for each set of parameters. `explain` shrinks a difference and looks for a constraint."""
    with scratch_duckdb(engines.source.folder) as connection:
        calculator = Calculator(connection.execute("set threads = 1"))
        search = Search(schema.around(_tables_read(schema, pairs[0])), pairs, engines, calculator, seed)
        outcome = search.run(databases, progress)
        if not (found := outcome.counterexample) or not explain:
            return outcome
        found = search.least(found)
        for constraint, stricter in islice(search.constraints_against(found), MOST_CONSTRAINTS):
            again = Search(stricter, pairs, engines, calculator, seed).run(databases, progress)
            if not again.counterexample and again.not_empty:
                return replace(outcome, counterexample=replace(found, constraint=constraint))
        return replace(outcome, counterexample=found)


class Search:
    def __init__(
        self, schema: Schema, pairs: Sequence[Pair], engines: Engines[Scratch], calculator: Calculator, seed: int
    ) -> None:
        self.schema, self.pairs, self.calculator, self.draw = schema, pairs, calculator, Random(seed)
        self.read, self.generator = _tables_read(schema, pairs[0]), cache(self._generator)
        self.empty: Rows = {name: [] for name in schema.tables}
        violations = [self._violation(sql) for table, sql in schema.violations() if table in self.read]
        self.real = self.quick = Judge(self.read, violations, engines.source, engines.target)
        if (stand_in := engines.stand_in) and not (engines.source.is_quick and engines.target.is_quick):
            self.quick = self._with_stand_in(stand_in)

    def run(self, databases: int, progress: Callable[[float], None]) -> Outcome:
        tried, not_empty, deadline, of_nothing = 0, 0, monotonic() + SEARCH_SECONDS, {}
        hangs = self.real.source.hangs
        for number in range(3 * databases):
            if tried == databases:
                break
            if monotonic() > deadline or self.real.source.hangs - hangs >= MOST_HANGS:
                return Outcome(tried, not_empty, cut_short=True)
            progress(tried / databases)
            pair = self.pairs[number % len(self.pairs)]
            rows = self.generator(pair).database() if pair in of_nothing else self.empty
            if not self.schema.keys_hold(rows):
                continue
            trial = self._trial(pair, rows, on_real=number % ON_SLOW_ENGINES == ON_SLOW_ENGINES - 1)
            nothing = of_nothing.setdefault(pair, trial.expected and rows_of(trial.expected))
            if trial.expected is None:
                continue
            tried += 1
            if not is_empty(trial.expected) and rows_of(trial.expected) != nothing:
                not_empty += 1
                self.generator(pair).reached(rows)
            if trial.difference:
                return Outcome(tried, not_empty, Counterexample(pair, rows, trial))
        return Outcome(tried, not_empty)

    def least(self, found: Counterexample) -> Counterexample:
        """Shrinking can end short of the fewest rows, so smaller databases get a further chance to differ."""
        pair = found.pair
        found = self._shrunk(pair, found.rows) or found
        most = self._rows_read(found.rows)
        more = (
            self.generator(pair).database() for _ in range(FURTHER_CHANCES * (most > 1 and self.quick is self.real))
        )
        small = (rows for rows in more if self._rows_read(rows) <= most + 1 and self.schema.keys_hold(rows))
        for rows in islice((rows for rows in small if self._trial(pair, rows).difference), 2):
            found = min(found, self._shrunk(pair, rows) or found, key=lambda each: size(each.rows))
        return replace(found, columns=self.generator(found.pair).read)

    def constraints_against(self, found: Counterexample) -> Iterator[tuple[str, Schema]]:
        generator = self.generator(found.pair)
        joins = [pair for pair in equated(generator.texts) if set(pair) <= set(generator.read)]
        return broken_constraints(self.schema, found.rows, generator.read, joins)

    def _shrunk(self, pair: Pair, rows: Rows) -> Counterexample | None:
        on_real = self.quick is self.real or not self.quick.trial(pair, rows).difference
        least = fewest_rows(self.schema, rows, lambda each: bool(self._trial(pair, each, on_real=on_real).difference))
        trial = self.real.trial(pair, least)
        return Counterexample(pair, least, trial) if trial.difference else None

    def _trial(self, pair: Pair, rows: Rows, *, on_real: bool = False) -> Trial:
        """Only the real engines can show a difference."""
        if self.quick is not self.real and not on_real and not (trial := self.quick.trial(pair, rows)).difference:
            return trial
        return self.real.trial(pair, rows)

    def _with_stand_in(self, stand_in: Scratch) -> Judge:
        """Unless DuckDB cannot run both texts."""
        judge, pair = replace(self.real, source=stand_in, target=stand_in), self.pairs[0]
        with if_possible():
            if pair.rewrite.statement and isinstance(judge.trial(pair, self.empty).found, pa.Table):
                return judge
        return self.real

    def _generator(self, pair: Pair) -> Generator:
        statements = [text.statement for text in (pair.original, pair.rewrite)]
        texts = [Demands(statement, self.calculator) for statement in statements if statement]
        every = [(name, column) for name in self.read for column in self.schema.tables[name].column_names]
        unread = every if not all(statements) or any(own.has_open_columns for own in texts) else []
        return Generator(self.schema, texts, self._checks(), unread, self.calculator, self.draw)

    def _checks(self) -> list[Demands]:
        """Each as one condition, which a NULL passes."""
        demands = []
        for table, condition in (*self.schema.checks, *self.schema.limits):
            with if_possible():
                sql = self.schema.select(table, f"coalesce({condition}, true)")
                statement = resolve("schema.sql", sql, self.schema.dialect, list(self.schema.tables.values()))
                demands.append(Demands(statement, self.calculator))
        return demands

    def _violation(self, sql: str) -> Query:
        return Text.of(Query("schema.sql", (), (sql,)), self.schema.dialect, list(self.schema.tables.values())).query

    def _rows_read(self, rows: Rows) -> int:
        return sum(len(rows[name]) for name in self.read)


def _tables_read(schema: Schema, pair: Pair) -> list[str]:
    statements = (pair.original.statement, pair.rewrite.statement)
    return [name for name in schema.tables if any(not each or name in each.tables for each in statements)]
