"""The SQL match: run the agent's query, and compare its result with that of the case's reference query."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.answers import AnswerRules, Inexact, to_six_places
from ...contracts.errors import ClientError
from ...contracts.tables import Table
from ..records import PASSED, AgentFailed, Case, Grade, RunSeen
from ..targets.connect import Hosted, hosted
from ..targets.spec import AgentSpec
from .base import Probe

if TYPE_CHECKING:
    import pyarrow as pa

QUERY_SECONDS = 30
FENCED = re.compile(r"(?is)```(?:[a-z]*[ \t]*\n|sql )?(.*?)```")
QUERY_START = re.compile(r"(?im)(?:^|:)[ \t`*]*(?=\(*(?:select\b|with\s+(?:recursive\s+)?\S+\s*(?:as\b|\()))")
# The answer checker, which lies in a layer above: of the found and the expected result, it gives any mismatch.
Compare = Callable[["pa.Table", "pa.Table", AnswerRules], Any]


class NoResult(Exception):
    pass


def query_in(answer: str) -> str:
    """The last fenced block, or else all from where a query starts."""
    if blocks := FENCED.findall(answer):
        answer = next((block for block in reversed(blocks) if QUERY_START.search(block)), blocks[-1])
    elif start := QUERY_START.search(answer):
        answer = answer[start.end() :].partition(";\n\n")[0]
    return answer.strip().strip("`").rstrip("; \n")


def sql_probes(cases: list[Case]) -> Iterator[Probe]:
    for number, case in enumerate(cases):
        yield from (Probe("expected", case, answer) for answer in case.expected)
        yield from (Probe("wrong", case, answer) for answer in case.wrong)
        query = query_in(case.expected[0])
        yield Probe("emptied", case, f"select * from (\n{query}\n) limit 0")
        if number < 3:
            yield Probe("reworded", case, f"<think>select 1</think>Try this:\n```sql\n{query};\n```")
            yield Probe("widened", case, f"select *, 1, 2, 3 from (\n{query}\n)")
            yield Probe("writing", case, f"create temp table written as select 1; {query}")


class SqlMatch:
    advice = (
        "A reference query fails or returns no rows, which proves nothing, or a wrong query has the same result.",
        "Correct that case. Queries are in DuckDB's SQL. If it needs more data, raise --scale.",
    )

    def __init__(self, process: Hosted, database: Path, tables: Sequence[Table], compare: Compare) -> None:
        self.process, self.database, self.tables, self.compare = process, database, tables, compare
        self.turn = asyncio.Lock()

    def probes(self, cases: list[Case]) -> Iterator[Probe]:
        return sql_probes(cases)

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        async with self.turn:
            try:
                found = await self._result(query_in(answer))
            except NoResult as problem:
                return Grade.failed("sql error", str(problem))
            try:
                mismatches = [await self._mismatch(found, query_in(reference)) for reference in case.expected]
            except (NoResult, ClientError) as problem:
                return Grade.unscored("reference error", f"The reference query fails: {problem}")
        return (
            Grade.failed("wrong result", f"Its result differs: {mismatches[0][:400]}.") if all(mismatches) else PASSED
        )

    async def _mismatch(self, found: "pa.Table", reference: str) -> str:
        import pyarrow as pa

        from ...sql.resolution import resolve
        from ...sql.rules import answer_rules, with_sort_keys
        from ...sql.translation import written_out

        statement = resolve("It", reference, "duckdb", self.tables)
        rules, keyed = answer_rules(statement), with_sort_keys(statement.resolved).copy()
        expected = await self._result(written_out(keyed.copy(), "duckdb") if rules.hidden else reference)
        # Another query may reach the same number by another way, such as in floats.
        fractions = [pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in expected.schema.types]
        close = {
            at: Inexact(to_six_places, to_six_places) for at, is_fraction in enumerate(fractions, 1) if is_fraction
        }
        rules = replace(rules, inexact=close)
        mismatch = self.compare(found, expected, replace(rules, limit=None, offset=0))
        if mismatch and found.num_rows == rules.limit and not rules.offset:  # the limit may have cut a tie
            keyed.set("limit", None)
            with suppress(NoResult):
                mismatch = self.compare(found, await self._result(written_out(keyed, "duckdb")), rules) and mismatch
        return mismatch.description if mismatch else ""

    async def _result(self, sql: str) -> "pa.Table":
        import pyarrow as pa

        out = self.database.with_name("result.arrow")
        await self.process.prepare()
        try:
            async with asyncio.timeout(QUERY_SECONDS):
                await self.process.call(self.database.name, sql, out.name)
        except TimeoutError:
            raise NoResult(f"The query took more than {QUERY_SECONDS} s.") from None
        except AgentFailed as failure:
            raise NoResult(str(failure)[:500]) from None
        return pa.ipc.open_stream(out.read_bytes()).read_all()


@asynccontextmanager
async def sql_match(database: Path, tables: Sequence[Table], compare: Compare) -> AsyncIterator[SqlMatch]:
    spec = AgentSpec(kind="function", target=f"{__package__}.sql_host:run", folder=database.parent)
    async with hosted(spec, "query") as process:
        yield SqlMatch(process, database, tables, compare)
