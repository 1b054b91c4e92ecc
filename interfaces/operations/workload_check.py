"""`workload check`: read a workload's folder, and try its queries on each installed engine. Nothing is timed."""

from collections.abc import Sequence
from itertools import islice

from pydantic import Field

from ...contracts.counting import first_few
from ...contracts.errors import BenchgateError, invalid
from ...contracts.progress import Report
from ...contracts.sample import Record
from ...reference.outline import find_outline
from ...results.benchmark.status import LEAST_ITERATIONS, SAME_WORK_ADVICE, trial_reasons
from ...runtime.jobs.machine_lock import machine_lock
from ...workloads.folder import FolderOutline
from .workload_trial import Trial, platforms_to_try

DRAWS_COMPARED = 10


class TableCheck(Record):
    name: str
    rows: int
    columns: dict[str, str] = Field(description="Each column's SQL type.")


class QueryCheck(Record):
    query: str
    source: str
    parameters: dict[str, int] = Field(description="How many values each has.")
    runs_on: list[str]
    confirmed_by: dict[str, str | None] = Field(description="For each of those, the engine that checks it, if any.")
    fails_on: dict[str, str] = Field(description="Each other platform's error.")
    problem: str | None = Field(description="Why it cannot be run on any platform.")
    notes: list[str]


class WorkloadCheck(Record):
    name: str
    usable: bool = Field(description="Whether some platform can run every query and have it confirmed.")
    dialect: str
    platforms: list[str]
    trial_reasons: list[str]
    tables: list[TableCheck]
    queries: list[QueryCheck]
    notes: list[str]


def own_outline(name: str) -> FolderOutline:
    """`name` is a `Folder` or a registered name."""
    if not isinstance(outline := find_outline(name), FolderOutline):
        raise invalid("workload", f"{outline.title} is not a folder of your own.", f"Try `benchgate plan {name}`.")
    return outline


def check_workload(name: str, platforms: Sequence[str], report: Report) -> WorkloadCheck:
    """Without `platforms`, it tries every SQL engine that is installed."""
    outline = own_outline(name)
    engines = platforms_to_try(platforms, report)
    report("reading the files", None)
    workload, contents = outline.load(), outline.contents
    queries, problems, same_work = {}, dict(contents.uncheckable), []
    for query in (query for query in outline.queries if query not in problems):
        try:
            workload.check_query(drawn := workload.query(query, 1, None))
            workload.stated_answer(query)
            queries[query] = drawn
            draws = list(islice(workload.other_queries(query, 1, 1), DRAWS_COMPARED))
            same_work += [query] * (len(draws) > 1 and workload.same_work(draws))
        except BenchgateError as error:
            problems[query] = f"{error.message} {error.action}"
    with machine_lock("a workload check", lambda holder: report(f"waiting for {holder}", None)) as scratch:
        trial = Trial(workload, scratch, report)
        failures = {own: trial.failures(own, hosted, queries) for own, (_, hosted) in engines.items()}
        auditors = {own: trial.auditors(engine, queries) for own, (engine, _) in engines.items()}
    checks = [
        QueryCheck(
            query=query,
            source=contents.queries[query].source,
            parameters={each: len(workload.values[each]) for each in contents.parameters[query]},
            runs_on=(able := [own for own in engines if query in queries and query not in failures[own]]),
            confirmed_by={own: auditors[own].get(query) for own in able},
            fails_on={own: found[query] for own, found in failures.items() if query in found},
            problem=problems.get(query),
            notes=[
                *(workload.remarks(query) if query in queries else ()),
                *(
                    f"On {own}, {text.source} runs instead."
                    for own, text in contents.replacements.get(query, {}).items()
                ),
            ],
        )
        for query in outline.queries
    ]
    reasons = trial_reasons(outline, 1, outline.phases, outline.queries, LEAST_ITERATIONS)
    if same_work:
        reasons.append(f"no parameter changes the work of {first_few(same_work)} ({SAME_WORK_ADVICE})")
    return WorkloadCheck(
        name=outline.name,
        usable=any(all(each.confirmed_by.get(own) for each in checks) for own in engines),
        dialect=contents.settings.dialect,
        platforms=list(engines),
        trial_reasons=reasons,
        tables=[
            TableCheck(name=t.name, rows=workload.data.rows[t.name], columns={c.name: c.full_type for c in t.columns})
            for t in workload.tables
        ],
        queries=checks,
        notes=[*workload.data.notes, *contents.notes, *trial.notes],
    )
