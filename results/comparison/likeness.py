"""What benchmark runs must share to be compared, and the figures that are compared."""

from ...contracts.counting import number
from ..benchmark.confirmation import reasons
from ..likeness import Figure, Likeness, version_conditions
from ..record import Result, failed_in_words, unconfirmed_in
from ..stored import not_comparable, warnings_of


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
        "The runs had different phases or streams, so only their power tests are compared.": protocol_of(result),
    }
    queries = [row for row in result.summary.per_query if row.query in asked.queries]
    times = [("geometric mean", timing.geometric_mean_ms), *((row.query, row.mean_ms) for row in queries)]
    warnings, no_ratio = list(warnings_of(result)), set()
    if result.failed_queries:
        warnings.append(f"{failed_in_words(result.failed_queries)}, and no figure of this run includes that.")
    if unconfirmed := unconfirmed_in(result):
        no_ratio = {"geometric mean", *unconfirmed}
        warnings.append(f"Some figures get no ratio, as {reasons(unconfirmed)}.")
    figures = [Figure(name, f"{number(ms)} ms", None if name in no_ratio else ms) for name, ms in times]
    return Likeness(work, conditions, warnings, figures)


def protocol_of(result: Result) -> tuple[tuple[str, ...], int]:
    return tuple(result.benchmark.phases), result.run.streams
