"""The SQL match: run the agent's query, and compare its result with that of the case's reference query."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..concurrency import concurrently
from ..records import AgentFailed, Case, Grade, RunSeen
from ..targets.connect import Hosted
from ..targets.spec import AgentSpec
from .base import Probe

QUERY_SECONDS = 30
GRADE_SECONDS = 150  # for all the queries of one grade, should one not heed its interrupt
MOST_PROCESSES = min(4, os.cpu_count() or 1)
FENCED = re.compile(r"(?is)```(?:[a-z]*[ \t]*\n|sql )?(.*?)```")
QUERY_START = re.compile(r"(?im)(?:^|:)[ \t`*]*(?=\(*(?:select\b|with\s+(?:recursive\s+)?\S+\s*(?:as\b|\()))")
QUERY_END = re.compile(r";\n\n|[;\n]\n(?=[*#_ ]*(?:This|The|It|Here|Note|Explanation)[ :*])")


def query_in(answer: str) -> str:
    """The last fenced block, or else all from where a query starts, up to any remarks on it."""
    if blocks := FENCED.findall(answer):
        answer = next((block for block in reversed(blocks) if QUERY_START.search(block)), blocks[-1])
    elif start := QUERY_START.search(answer):
        answer = QUERY_END.split(answer[start.end() :], maxsplit=1)[0]
    query = answer.strip()
    if query.count("`") % 2:  # the end of inline code. SQLite also quotes names in pairs of them
        query = query.removesuffix("`")
    return query.rstrip("; \n")


class SqlMatch:
    advice = (
        "A reference query fails or returns no rows, which proves nothing, or a wrong query has the same result.",
        "Correct that case. On a benchmark or a workload, queries are in DuckDB's SQL, and --scale gives more data.",
    )

    def __init__(self, idle: "asyncio.LifoQueue[Hosted]", files: Mapping[str, Path]) -> None:
        self.idle, self.files = idle, files
        self.known: dict[tuple[str, ...], Grade] = {}

    @staticmethod
    def probes(cases: list[Case]) -> Iterator[Probe]:
        for number, case in enumerate(cases):
            yield from (Probe("expected", case, answer) for answer in case.expected)
            yield from (Probe("wrong", case, answer) for answer in case.wrong)
            query = query_in(case.expected[0])
            if case.database:  # published sets have references without rows
                yield Probe("lengthened", case, f"select t.* from (select 1 union select 2) left join (\n{query}\n) t")
            else:
                yield Probe("emptied", case, f"select * from (\n{query}\n) limit 0")
            if number < 3:
                yield Probe("reworded", case, f"<think>select 1</think>Try this:\n```sql\n{query};\n```")
                yield Probe("widened", case, f"select *, 1, 2, 3 from (\n{query}\n)")
                yield Probe("writing", case, f"create temp table written as select 1; {query}")

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        if (key := (case.database, query_in(answer), *map(query_in, case.expected))) not in self.known:
            self.known[key] = await self._grade(*key)
        return self.known[key]

    async def try_references(self, cases: list[Case], progress: Callable[[int, int], None]) -> dict[str, Grade]:
        """By case: a failure if a reference does not run, and the explanation `empty` if it finds nothing."""
        waiting, grades = iter(cases), {}

        async def worker() -> None:
            for case in waiting:
                own = [await self._grade(case.database, query_in(reference)) for reference in case.expected]
                grades[case.id] = next((grade for grade in own if grade.failure), own[0])
                progress(len(grades), len(cases))

        await concurrently(worker() for _ in range(MOST_PROCESSES))
        return grades

    async def _grade(self, database: str, query: str, *references: str) -> Grade:
        file, process = str(self.files[database]), await self.idle.get()
        try:
            return Grade(**await process.call_within(GRADE_SECONDS, file, QUERY_SECONDS, references, query))
        except TimeoutError:
            return Grade.failed("sql error", f"The query took more than {QUERY_SECONDS} s.")
        except AgentFailed as failure:  # a crash is the query's doing, and an exception is ours
            grade = Grade.failed if failure.kind == "crash" else Grade.unscored
            return grade("sql error", str(failure)[:500])
        finally:
            self.idle.put_nowait(process)


@asynccontextmanager
async def sql_match(files: Mapping[str, Path], grade: Callable[..., object]) -> AsyncIterator[SqlMatch]:
    """`files` has each case's database. `grade` uses the answer checker, which lies in a layer above."""
    async with AsyncExitStack() as stack:
        folder, idle = Path(stack.enter_context(TemporaryDirectory(prefix="benchgate-sql-"))), asyncio.LifoQueue()
        spec = AgentSpec(kind="function", target=f"{grade.__module__}:{grade.__name__}", folder=folder)
        for _ in range(MOST_PROCESSES):  # each starts when it is first needed
            idle.put_nowait(process := Hosted(spec, "query"))
            stack.push_async_callback(process.aclose)
        yield SqlMatch(idle, files)
