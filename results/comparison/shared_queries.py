"""Runs are compared on the queries that all of them timed and confirmed. With `--keep-going`, some may have failed."""

from collections.abc import Sequence
from dataclasses import replace

from ...contracts.counting import first_few
from ..benchmark.facts import facts_of
from ..benchmark.summary import summarise
from ..comparison_record import Comparison
from ..record import Resources, Result, failed_in_words, unconfirmed_in
from ..stored import not_comparable
from .ranking import compare, finding


def compare_stored(results: Sequence[Result], names: Sequence[str] = ()) -> Comparison:
    """If a query is left out, no run keeps a metric, and the finding says what was compared."""
    alike = _on_shared_queries(results)
    comparison, doubts = compare(alike, names), [unconfirmed_in(each) for each in results]
    unconfirmed = {query: why for own in doubts for query, why in own.items()}
    compared = alike[0].benchmark.queries
    if 0 < len(confirmed := [query for query in compared if query not in unconfirmed]) < len(compared):
        comparison, compared = compare([_narrowed(each, confirmed) for each in results], names), confirmed
    asked = {query for each in results for query in (*each.benchmark.queries, *(f.query for f in each.failed_queries))}
    whose: dict[str, list[str]] = {}
    for entry, result, own in zip(comparison.entries, results, doubts, strict=True):
        flaws = [failed_in_words(result.failed_queries)] * bool(result.failed_queries)
        for flaw in (*flaws, *[f"{first_few(list(own))} unconfirmed"] * bool(own)):
            whose.setdefault(flaw, []).append(entry.name)
    why = "; ".join(f"{flaw} on {' and '.join(own)}" for flaw, own in whose.items())
    note = f"only on the {len(compared)} of {len(asked)} queries that the runs share ({why})"
    only_on = note if len(compared) < len(asked) else None
    changes = {"finding": finding(comparison.entries, (), only_on), "only_on": only_on, "unconfirmed": unconfirmed}
    return comparison.model_copy(update=changes)


def _on_shared_queries(results: Sequence[Result]) -> Sequence[Result]:
    """Runs that differ for any other reason than a failed query stay as they are, and are then refused."""
    one_benchmark = len({each.benchmark.identity or each.benchmark.name for each in results}) == 1
    if not (one_benchmark and any(each.failed_queries for each in results) and all(each.samples for each in results)):
        return results
    timed = [each.benchmark.queries for each in results]
    if not (shared := [query for query in timed[0] if all(query in own for own in timed)]):
        raise not_comparable({"queries": list(map(" ".join, timed))}, "No query passed in all of these runs.")
    return [_narrowed(each, shared) for each in results]


def _narrowed(result: Result, queries: list[str]) -> Result:
    """Figures that cannot be divided among the queries are dropped, since they would compare different work."""
    others = set(result.benchmark.queries) - set(queries)
    benchmark = result.benchmark.model_copy(update={"queries": queries})
    samples = [sample for sample in result.samples if sample.query not in others]
    facts = replace(facts_of(result), benchmark=benchmark, samples=samples)
    counts = result.summary.queries.model_copy(update={"total": result.summary.queries.passed, "failed": 0})
    summary = summarise(facts, benchmark.outline().load(), qualified=False)
    summary = summary.model_copy(update={"queries": counts, "concurrency": []})
    resources = Resources(load_seconds=result.resources.load_seconds, storage_bytes=result.resources.storage_bytes)
    changed = {"benchmark": benchmark, "samples": samples, "summary": summary, "resources": resources}
    return result.model_copy(update=changed)
