"""A user's workload, put together from its data, its queries and the protocol."""

from collections.abc import Sequence
from copy import copy

from ..contracts.counting import grouped
from ..contracts.evidence import replacement_deviation, rewrite_deviation
from ..platforms.engine import Engine
from ..reference.benchmark import Benchmark, RunSpec
from ..reference.outline import Outline
from .contents import Contents
from .data.source import FolderSource, read_data
from .protocol import GeometricMean
from .queries import WorkloadQueries


class Workload(FolderSource, GeometricMean, WorkloadQueries, Benchmark):  # pyright: ignore[reportIncompatibleVariableOverride]
    def __init__(self, outline: Outline, contents: Contents) -> None:
        data = read_data(contents.tables)
        self.outline, self.folder = outline, contents.folder
        self.tables = data.tables  # pyright: ignore[reportAttributeAccessIssue]
        WorkloadQueries.__init__(self, contents, data)

    def varied(self, outline: Outline, contents: Contents) -> "Workload":
        """With a variant's rewrites. It shares the data and the parameters' values, so neither is read again."""
        other = copy(self)
        other.outline, other.contents, other.stated = outline, contents, {}
        return other

    def check_engine(self, engine: type[Engine], queries: Sequence[str]) -> None:
        for name in queries:
            self.check_query(query := self.query(name, 1, None))
            query.for_engine(engine)

    def deviations(self, protocol: RunSpec) -> list[str]:
        affected = grouped((remark, query) for query in protocol.queries for remark in self.remarks(query))
        remarks = [f"{', '.join(queries)}: {remark}" for remark, queries in affected.items()]
        if origin := self.contents.settings.varied_from:
            remarks.append(
                f"This is a copy of {origin} with other values in its queries. Its times are not that one's."
            )
        return remarks

    def deviations_on(self, engine: type[Engine], queries: Sequence[str]) -> list[str]:
        own = {query: text for query in queries if (text := self.text_instead(query, engine))}
        dialect = self.contents.settings.dialect
        translated = [f"The queries are written in the dialect {dialect}, and translated by sqlglot."]
        replaced = [
            (rewrite_deviation if self.is_rewritten(query) else replacement_deviation)(query, text.source)
            for query, text in own.items()
        ]
        return [*(() if engine.reads_as_written(dialect) else translated), *replaced]
