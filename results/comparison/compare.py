"""Benchmark runs side by side, on the queries that all of them timed and confirmed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...contracts.counting import counted, first_few, grouped, number
from ..benchmark.facts import facts_of
from ..benchmark.summary import summarise
from ..benchmark.warnings import EMPTY_ANSWERS, other_load_warnings
from ..comparison_record import Comparison, Entry, RunDetails
from ..record import Result, failed_in_words
from ..record.figures import Resources
from ..store.plans import are_private
from ..stored import not_comparable, warnings_of
from ..unconfirmed import Unconfirmed, reasons, unconfirmed_text
from .likeness import Figure, Likeness, differing, version_conditions
from .ranking import finding, standings


def compare(results: Sequence[Result], names: Sequence[str] = ()) -> Comparison:
    """If a query is left out, no run keeps a metric, and the finding says what was compared."""
    runs = _on_shared_queries(results)
    _require_same_work(runs)
    unconfirmed: Unconfirmed = {query: why for each in results for query, why in each.unconfirmed.items()}
    shared = runs[0].benchmark.queries
    if 0 < len(confirmed := [query for query in shared if query not in unconfirmed]) < len(shared):
        runs = [_narrowed(each, confirmed) for each in results]
    names = [each.platform.as_run(name) for name, each in zip(names or _names(runs), runs, strict=True)]
    same_protocol = len(set(map(_protocol, runs))) == 1
    same_weights = all(_weights(each) == _weights(runs[0]) for each in runs)
    entries = [
        Entry(
            name=name,
            run_id=each.run.id,
            status=each.status,
            metric=each.finding if same_protocol and each.summary.tpc_metrics else None,
            milliseconds={
                query: ms for query, ms in each.power_milliseconds().items() if query in each.benchmark.queries
            },
            query_time="geometric mean" if all(run.method_version < 2 for run in runs) else "mean",
            details=details_of(each),
            confirmed=not each.unconfirmed,
            deviations=each.deviations,
            weights=_weights(each) if same_weights else {},
        )
        for name, each in zip(names, runs, strict=True)
    ]
    only_on = _only_on(len(runs[0].benchmark.queries), results, names)
    return Comparison(
        title=f"{runs[0].benchmark.work}: {', '.join(names)}",
        finding=finding(entries, (), only_on),
        label=next((each.label for each in runs if each.label and same_protocol), None),
        standings=standings(entries),
        entries=entries,
        warnings=[*differing([likeness(each).conditions for each in runs]), *_warnings(runs, names)],
        validation=_validation(runs, names),
        only_on=only_on,
        failed_queries={
            name: {failed.query: failed.reason for failed in run.failed_queries}
            for name, run in zip(names, results, strict=True)
            if run.failed_queries
        },
        unconfirmed=unconfirmed,
        plans_seem_public=not are_private(runs[0]),
    )


def likeness(result: Result) -> Likeness:
    asked, system, timing = result.benchmark, result.system, result.summary.timing
    if not timing:
        raise not_comparable({"phases": [",".join(asked.phases)]}, f"Run {result.run.id} timed nothing.")
    work = {
        "benchmark": f"a workload with the identity {asked.identity}" if asked.identity else asked.name,
        "scale": f"{asked.scale_factor:g}",
        "queries": f"{len(asked.queries)}: {' '.join(sorted(asked.queries))}",
    }
    machine = (system.cpu, system.cores, round(system.memory_bytes / 1e9))
    parameters = [s.parameters for s in result.samples if s.phase == "power" and s.query in asked.queries]
    conditions = version_conditions("benchmark", result.method_version) | {
        "The runs were made on different hardware, so the ratios compare machines too.": machine,
        "The runs had different numbers of warm-up passes. Fewer can make an engine look slower.": result.run.warmup,
        "The runs had different query parameters, which also moves their times.": parameters,
        "The runs had different phases or streams, so only their power tests are compared.": _protocol(result),
        "The runs had different weights, so they are compared by the geometric mean.": _weights(result),
    }
    warnings, no_ratio = list(warnings_of(result)), set()
    if result.failed_queries:
        warnings.append(f"{failed_in_words(result.failed_queries)}, and no figure of this run includes that.")
    if unconfirmed := result.unconfirmed:
        no_ratio = {"geometric mean", *unconfirmed}
        warnings.append(f"Some figures get no ratio, as {reasons(unconfirmed)}.")

    def figure(name: str, ms: float) -> Figure:
        return Figure(name, f"{number(ms)} ms", None if name in no_ratio else ms)

    queries = [figure(row.query, row.mean_ms) for row in result.summary.per_query if row.query in asked.queries]
    return Likeness(
        work, conditions, warnings, [figure("geometric mean", timing.geometric_mean_ms)], "queries", queries
    )


def _weights(result: Result) -> dict[str, float]:
    return {query: weight for query, weight in result.benchmark.weights.items() if query in result.benchmark.queries}


def _protocol(result: Result) -> tuple[tuple[str, ...], int]:
    return tuple(result.benchmark.phases), result.run.streams


def details_of(result: Result) -> RunDetails:
    run, summary = result.run, result.summary
    work = f"{counted(len(result.benchmark.queries), 'query')}, {counted(run.iterations, 'iteration')}"
    return RunDetails(
        platform=result.platform,
        chosen_settings=result.settings,
        system=result.system,
        on_server=bool(result.request["connection"]),
        protocol=f"{work} after {counted(run.warmup, 'warm-up')}, seed {run.seed}",
        trial_reasons=result.trial_reasons,
        resources=result.resources,
        in_memory=bool(result.evidence("load").get("in_memory")),
        cold=summary.cold,
        concurrency=summary.concurrency,
        cost=summary.cost,
    )


def _validation(results: Sequence[Result], names: Sequence[str]) -> str:
    """How many answers were confirmed, and once for all runs, why the rest were not."""
    answers = ((each.summary.queries.audited, each.summary.queries.total) for each in results)
    whose = grouped(zip(answers, names, strict=True))
    counts = [
        f"{audited} of {total if index else counted(total, 'timed answer') + ' confirmed'} on "
        + ("each platform" if len(own) == len(names) > 1 else ", ".join(own))
        for index, ((audited, total), own) in enumerate(whose.items())
    ]
    evidence = [(each.evidence("audit"), each.evidence("qualify")) for each in results]
    unconfirmed = "".join(dict.fromkeys(unconfirmed_text(*own) for own in evidence))
    empty = f" {'Some' if unconfirmed else 'The rest'} were empty on both engines, which proves nothing."
    auditors = " and ".join(dict.fromkeys(audit["against"] for audit, _ in evidence))
    reasons = empty * any(audit["empty"] for audit, _ in evidence) + unconfirmed
    return f"{'; '.join(counts)}.{reasons} Checked by {auditors}; no engine checks its own answers."


def _warnings(results: Sequence[Result], names: Sequence[str]) -> Iterator[str]:
    """Each once. Empty answers are explained beside the count of confirmed ones. Of other load, the worst is given."""
    ids = [each.run.id for each in results]
    for twice in dict.fromkeys(run for run in ids if ids.count(run) > 1):
        yield f"Run {twice} is named twice, so it is compared with itself."
    if any(each.run.iterations < 2 for each in results):
        yield "A run with one iteration has no known spread, so it gets no interval of its own."
    shares = [each.evidence("measure")["other_load"] for each in results]
    worst = next(other_load_warnings(max(shares)), "")
    whose = grouped(
        (worst if text in other_load_warnings(share) else text, name)
        for name, result, share in zip(names, results, shares, strict=True)
        for text in dict.fromkeys(warnings_of(result))
        if not text.startswith(EMPTY_ANSWERS)
    )
    yield from (text if len(own) == len(results) else f"{', '.join(own)}: {text}" for text, own in whose.items())


def _only_on(compared: int, results: Sequence[Result], names: Sequence[str]) -> str | None:
    asked = {query for each in results for query in (*each.benchmark.queries, *(f.query for f in each.failed_queries))}
    whose = grouped((flaw, name) for name, each in zip(names, results, strict=True) for flaw in _flaws(each))
    why = "; ".join(f"{flaw} on {' and '.join(own)}" for flaw, own in whose.items())
    note = f"only on the {compared} of {len(asked)} queries that the runs share ({why})"
    return note if compared < len(asked) else None


def _flaws(result: Result) -> Iterator[str]:
    if result.failed_queries:
        yield failed_in_words(result.failed_queries)
    if unconfirmed := result.unconfirmed:
        yield f"{first_few(list(unconfirmed))} unconfirmed"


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
    resources = Resources(**result.resources.model_dump(exclude={"peak_memory_bytes", "cpu_seconds", "spill_bytes"}))
    changed = {"benchmark": benchmark, "samples": samples, "summary": summary, "resources": resources}
    return result.model_copy(update=changed)


def _require_same_work(results: Sequence[Result]) -> None:
    if untimed := next((each for each in results if not each.samples), None):
        phases = [",".join(each.benchmark.phases) for each in results]
        raise not_comparable({"phases": phases}, f"Run {untimed.run.id} timed nothing.")
    unlike = differing([likeness(each).work for each in results])
    if "benchmark" in unlike:
        unlike["benchmark"] = [_benchmark(each, results) for each in results]
        unlike.pop("queries", None)
    elif "queries" in unlike:
        unlike["queries"] = [_query_set(each, results) for each in results]
    if unlike:
        raise not_comparable(unlike)


def _benchmark(result: Result, results: Sequence[Result]) -> str:
    """A user's workload goes by its identity, whatever its folder is called."""
    if not (identity := result.benchmark.identity):
        return result.benchmark.name
    first = next(each for each in results if each.benchmark.identity == identity)
    return f"{first.benchmark.name} with the identity {identity}"


def _query_set(result: Result, results: Sequence[Result]) -> str:
    shared = set.intersection(*(set(each.benchmark.queries) for each in results))
    own = [query for query in result.benchmark.queries if query not in shared]
    return f"{len(result.benchmark.queries)}{', with ' + ' '.join(own) if own else ''}"


def _names(results: Sequence[Result]) -> list[str]:
    """The shortest description that tells the runs apart."""
    described = [
        (each.platform.spec({}), each.platform.version, *(f"{k}={v}" for k, v in each.settings.items()))
        for each in results
    ]
    for names in ([each[0] for each in described], [" ".join(map(str, each)) for each in described]):
        if len(set(names)) == len(names):
            return names
    return [f"{each.platform.name} {each.run.id[:6]} #{number}" for number, each in enumerate(results, 1)]
