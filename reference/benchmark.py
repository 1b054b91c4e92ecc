"""What a benchmark must provide: a data source, a query set, and a protocol with its metric.

Scales, keys, refreshes and parameters are optional: a workload without them ignores `scale` and `seed`, and keeps the
defaults.
"""

import inspect
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import count
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..contracts.answers import AnswerRules
from ..contracts.sample import Sample
from ..contracts.storage import StoredTable, TableFormat
from ..contracts.tables import Table
from ..contracts.workload import Pass, Query, Stream
from ..platforms.engine import Engine
from ..storage.caches import DATA
from .outline import Outline

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from .schema import Domains

MISSES_FOR_EACH_SET = 20  # after so many draws of known parameters, the chance that others remain is 1 in 500 million


def derived_seed(seed: int, number: int) -> int:
    """Scrambled, because the TPC's generators give evenly spaced seeds similar values."""
    return 1 + int.from_bytes(sha256(f"{seed} {number}".encode()).digest()) % 2_000_000_000


@dataclass(frozen=True)
class RunSpec:
    """The values of a request that decide which operations a run times."""

    scale: float
    phases: tuple[str, ...]
    queries: tuple[str, ...]
    iterations: int
    warmup: int
    streams: int
    seed: int
    read_only: bool = False  # its refreshes will be left out, so their files need not be made


@dataclass(frozen=True)
class Score:
    iterations: list[dict[str, float]]  # the metrics of each, by their keys in the outline
    reported: int  # the number of the lowest-scoring one, from 1


class NotInPlace(Exception):
    """Why an engine cannot read a table from the user's own files."""


class Component:
    """One of a benchmark's three parts. Its files, such as queries.sql, are in `folder`."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.folder = Path(inspect.getfile(type(self))).parent


class DataSource(Component, ABC):
    """The tables, how their files are made, and what those must contain."""

    tables: ClassVar[tuple[Table, ...]]
    control_scale: ClassVar[float] = 0.01  # a small pinned scale, which tests the generator for a scale with no pins
    same_bytes: ClassVar[bool] = False  # its generator writes the same bytes everywhere, so digests can be pinned
    has_own_files: ClassVar[bool] = False  # which an engine may read in place; see `own_files`
    scale_per_part: ClassVar[float | None] = None  # if its generator can write the data in parts
    printed_as_integers: ClassVar[str] = ""  # a pattern for the decimal columns that the official generator prints so

    @abstractmethod
    def generator(self) -> str:
        """Check that the generator is the genuine one, and describe it. Raises a PlatformError if it is not."""

    @abstractmethod
    def generate(self, scale: float, part: int, folder: Path) -> None:
        """Write part `part`, from 1, as files `folder/<table>/<table>.<number>.parquet`, numbered in key order."""

    @abstractmethod
    def row_counts(self, scale: float) -> dict[str, int]: ...

    def cache_folder(self, scale: float) -> Path:
        return DATA.folder(self.outline.name, scale)

    def own_files(self, table: Table, format: TableFormat, links: Path) -> tuple[StoredTable, Mapping[Path, str]]:
        """The table in the user's files, and their digests. `links` is a folder that it may fill."""
        raise NotInPlace("it has no files of its own")

    def parts(self, scale: float) -> int:
        """Into how many independent pieces generation is split."""
        return ceil(scale / self.scale_per_part) if self.scale_per_part else 1

    def domains(self, table: str, scale: float) -> "Domains":
        """The checks on a table's values and foreign keys. Types, lengths and keys follow from its definition."""
        from .schema import Domains

        return Domains()

    def as_generator_prints(self, rows: "pl.LazyFrame") -> "pl.LazyFrame":
        """Cast the columns that the official generator prints in another form, such as a decimal as an integer."""
        import polars as pl

        return rows.with_columns(pl.col(self.printed_as_integers).cast(pl.Int64)) if self.printed_as_integers else rows

    def variant(self, scale: float, rows: Mapping[str, int]) -> str | None:
        """The known generator, other than the official one, whose tables have these numbers of rows."""
        return None

    def pinned_fingerprints(self, scale: float) -> Mapping[str, str] | None:
        return json.loads((self.folder / "fingerprints.json").read_text()).get(f"{scale:g}")


@dataclass(frozen=True)
class Estimates:
    """How to check an answer that has them. The queries here have no LIMIT, and return their sort keys too."""

    columns: Sequence[int]  # by position, from 1
    rounded: Sequence[int]  # the other columns in which engines may differ a little
    descending: bool  # this and the next are of the first sort key that is an estimate
    nulls_first: bool
    exact: Query  # sorted by the other keys
    extremes: Callable[
        [float], Iterator[list[Query]]
    ]  # for the factor by which a count may be off; the likeliest first


class QuerySet(Component, ABC):
    """The queries' texts and parameters, their reference answers, and the rules for comparing answers."""

    has_reference_answers: ClassVar[bool] = True  # at scale 1. Without them, an auditor qualifies at every scale
    may_repeat: ClassVar[bool] = True  # false if consecutive seeds already go through all parameters before repeating
    has_stated_answers: ClassVar[bool] = False  # in files that the user may edit; see `stated_answer`
    # Whether a few of its queries with subqueries are known to reveal a cache of subqueries. Otherwise all are tested.
    few_reveal_caches: ClassVar[bool] = False
    # The queries whose answers at scale 1 are shipped, for each set of their parameters.
    shipped_queries: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def query(self, query: str, scale: float, seed: int | None) -> Query:
        """One query with the parameters that the seed gives it, or without a seed its qualification parameters."""

    @abstractmethod
    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        """How to compare the answer to each of the query's statements."""

    def check_engine(self, engine: type[Engine], queries: Sequence[str]) -> None:
        """Before the load: raise a ClientError if a query does not fit the tables, the engine or the limits."""

    def deviations_on(self, engine: type[Engine], queries: Sequence[str]) -> list[str]:
        """Where this engine runs something other than the translation."""
        return []

    def own_text(self, query: str, engine: type[Engine]) -> str | None:
        """The file whose text this engine runs in place of the query's."""
        return None

    def replacement_file(self, query: str, engine: type[Engine]) -> str:
        """Where a user would write such a text."""
        raise NotImplementedError

    def differences(self, query: Query, engine: type[Engine]) -> list[str]:
        """What could make its translation for this engine mean something else."""
        return []

    def as_timed(self, query: Query) -> Query:
        """The query of another side that takes turns with this one, with the text that this one gives it."""
        return query

    def is_rewritten(self, query: str) -> bool:
        """Whether a variant gives it another text, on every engine."""
        return False

    def as_original(self, query: Query) -> Query:
        """For an engine that judges others: on the source engine, no file replaces it."""
        return query

    def stated_answer(self, query: str) -> "tuple[Query, pa.Table] | None":
        """The user's own answer, with the query whose parameters it is for."""
        return None

    def other_roundings(self, query: Query) -> Iterator[Query]:
        """The query as engines compute it that round in other ways. Their answers, and all between, are right too."""
        return iter(())

    def estimates(self, query: Query) -> Estimates | None:
        """None unless its answer has approximate counts or quantiles."""
        return None

    def on_empty_tables(self, query: Query) -> "Iterator[pa.Table]":
        """What the query gives where tables have no rows, if that is known: with its sort keys, and unlimited."""
        return iter(())

    def same_work(self, draws: Sequence[Query]) -> bool:
        """Whether one query does the same work with each of these sets of parameters."""
        return False

    def with_sort_keys(self, query: Query) -> Query:
        """The query for an auditor, with the sort keys that it does not return added as last columns."""
        return query

    def unlimited(self, query: Query, found: "Sequence[pa.Table]" = ()) -> Query:
        """The query without its outermost LIMIT and OFFSET, which shows the tied rows that those cut off.

        Of the rows past the limit, it may leave out any that differ from those `found`.
        """
        cut = re.compile(r"(\s+(limit|offset)\s+\d+)+\s*;?\s*$", re.IGNORECASE)
        return replace(query, statements=tuple(cut.sub("", sql) for sql in query.statements))

    def other_queries(self, query: str, scale: float, seed: int) -> Iterator[Query]:
        """The query with each set of its parameters once, in an order that follows from the seed."""
        seen, misses = set(), 0
        for number in count():
            drawn = self.query(query, scale, derived_seed(seed, number) if self.may_repeat else seed + number)
            misses = misses + 1 if drawn.parameters in seen else 0
            if not misses:
                seen.add(drawn.parameters)
                yield drawn
            elif misses > MISSES_FOR_EACH_SET * (len(seen) + 1) or not self.may_repeat:
                return

    def unrepeatable(self, scale: float) -> frozenset[str]:
        """The queries whose parameters a seed does not fix."""
        return frozenset()

    @cached_property
    def query_texts(self) -> dict[str, str]:
        """The templates in the benchmark's queries.sql, each of which follows a comment that holds its id."""
        _, *pieces = re.split(r"^-- (Q[\d.]+)$", (self.folder / "queries.sql").read_text(), flags=re.MULTILINE)
        return dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))

    def answer_file(self, query: str, statement: int) -> Path:
        return self.folder / "answers" / f"{query}{'' if statement == 0 else f'-{statement + 1}'}.parquet"

    @property
    def shipped_answers_file(self) -> Path:
        return self.folder / "answers" / "timed.parquet"

    def reference_answers(self, query: Query) -> "list[pa.Table]":
        """The answers at scale 1 to a query with its qualification parameters."""
        import pyarrow.parquet as pq

        # Not read_table, which imports pandas wherever that is installed.
        return [pq.ParquetFile(self.answer_file(query.id, index)).read() for index in range(len(query.statements))]


class RunProtocol(QuerySet):
    """In which order a query set is run, with which refreshes, and the metric that is computed from the times."""

    @abstractmethod
    def score(self, scale: float, samples: Sequence[Sample], load_seconds: float) -> Score:
        """The metrics of a run that timed every query."""

    @abstractmethod
    def deviations(self, protocol: RunSpec) -> list[str]:
        """Where a run departs from the specification, whatever the engine."""

    def passes(self, protocol: RunSpec, cache: Path | None) -> list[Pass]:
        """The warm-up and every timed test, in order. By default each runs the queries once, with a seed of its own.

        Refresh files are kept in `cache`. Without one, only the operations' ids and parameters can be relied on.
        """

        def waves(seed: int) -> tuple[tuple[Stream]]:
            return ((Stream(0, tuple(self.query(query, protocol.scale, seed) for query in protocol.queries)),),)

        warmup = [Pass("warmup", n + 1, waves(protocol.seed + protocol.iterations + n)) for n in range(protocol.warmup)]
        return [*warmup, *(Pass("power", n + 1, waves(protocol.seed + n)) for n in range(protocol.iterations))]

    def generate_refreshes(self, scale: float, iterations: int, streams: int, cache: Path) -> None:
        """Write the refresh files that `passes` needs, so that it finds them in the cache."""


class Benchmark(DataSource, RunProtocol):
    """All three parts. A subclass inherits one class for each, or defines every method itself."""
