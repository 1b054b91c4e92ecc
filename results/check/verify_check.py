"""Verify a check's result: derive its summary again from its attempts, and see that none is missing."""

from collections.abc import Iterator

from ...contracts.answer_check import CheckRequest
from ...contracts.counting import counted
from ...gates.query_check import seeds_of
from ..benchmark.facts import facts_of
from ..benchmark.verify_benchmark import data_problems, references, within_bounds
from ..verdicts import Verdict, check, differences
from .derive import summarise, verdicts
from .record import CheckResult


def checks(result: CheckResult) -> list[Verdict]:
    if not (bounds := within_bounds(result.benchmark, result.run)).passed:
        return [bounds]
    attempts = counted(len(result.attempts), "attempt")
    return [
        check("figures", _figures(result), f"Each query's status and the totals follow from the {attempts}."),
        check("parameters", _parameters(result), f"Every attempt's parameters follow from seed {result.run.seed}."),
        check("evidence", _evidence(result), f"Every gate's evidence agrees with {references(result.benchmark)}."),
    ]


def derived_verdicts(result: CheckResult) -> list[Verdict]:
    return verdicts(facts_of(result), result.summary, result.attempts, result.error)


def _figures(result: CheckResult) -> Iterator[str]:
    known = CheckRequest(known=result.request["known"]).known
    yield from differences("status", result.status, "trial")
    yield from differences("summary", result.summary, summarise(result.benchmark.queries, result.attempts, known))
    passed = [{each.name: each.passed for each in own} for own in (result.verdicts, derived_verdicts(result))]
    yield from differences("verdicts", *passed)
    for each in result.attempts:
        if each.status == "right" and not each.against:
            yield f"{each.query} is called right, but no auditor confirmed it"


def _parameters(result: CheckResult) -> Iterator[str]:
    asked, benchmark = result.benchmark, result.benchmark.outline().load()
    seeds = seeds_of(benchmark, result.run.seed or 0, result.run.iterations)
    for query in asked.queries:
        own = [each for each in result.attempts if each.query == query and not each.stated]
        due = seeds[: len(own)] if own[-1].ends_query else seeds
        yield from differences(f"the seeds of {query}", [each.seed for each in own], due)
        for each in own:
            if each.ran and query not in benchmark.unrepeatable(asked.scale_factor):
                drawn = benchmark.query(query, asked.scale_factor, each.seed)
                yield from differences(f"a parameter of {query}", each.parameters, list(drawn.parameters))


def _evidence(result: CheckResult) -> Iterator[str]:
    facts = facts_of(result)
    yield from differences("phases", result.benchmark.phases, ["generate", "load"])
    yield from data_problems(facts, result.benchmark.outline().load())
    yield from differences("attempts", facts.evidence("check_queries")["executions"], len(result.attempts))
