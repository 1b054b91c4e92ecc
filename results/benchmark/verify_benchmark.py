"""Verify a benchmark's result: derive its figures again, and compare its evidence with the pinned references."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from ...contracts.counting import counted
from ...contracts.evidence import is_replacement
from ...contracts.request import RunRequest
from ...contracts.sample import Sample
from ...contracts.workload import Pass
from ...reference.added_tests import added_passes, protocol_passes
from ...reference.benchmark import Benchmark, RunSpec
from ...reference.distinct_parameters import without_repeats
from ...workloads.recorded import identity
from ..record import BenchmarkInfo, Result, RunInfo
from ..verdicts import Verdict, check, differences
from .derive import derived
from .facts import Facts, facts_of
from .verdicts import verdicts

CLOCK_SECONDS = 1e-6
SAMPLED_ABOVE_SCALE = 10  # in method version 1, the audit then checked one execution of each query in each phase


def checks(result: Result) -> list[Verdict]:
    facts, asked, benchmark = facts_of(result), result.benchmark, result.benchmark.outline().load()
    if not (bounds := within_bounds(asked, facts.run)).passed:
        return [bounds]
    samples = f"the {counted(len(facts.samples), 'sample')}"
    untimed = "" if facts.samples else "Nothing was timed."
    unseeded = [query for query in asked.queries if query in benchmark.unrepeatable(asked.scale_factor)]
    drawn = f"Every execution, its order and its parameters follow from seed {facts.run.seed}."
    drawn += f" At this scale a seed does not fix the parameters of {', '.join(unseeded)}." if unseeded else ""
    found = [
        check("figures", _figures(facts, result, benchmark), f"Status and summary follow from {samples}."),
        check("parameters", _parameters(facts, benchmark), untimed or drawn),
        check("evidence", _evidence(facts, benchmark), f"Every gate's evidence agrees with {references(asked)}."),
    ]
    if resumed := result.resumed:
        found.append(check("resumption", resumed.problems(len(asked.queries)), str(resumed)))
    return found


def references(asked: BenchmarkInfo) -> str:
    return "the workload's identity" if asked.workload else "the pinned references"


def derived_verdicts(result: Result) -> list[Verdict]:
    if result.error:
        return verdicts(facts_of(result), result.summary, [], result.error)
    return derived(facts_of(result), result.benchmark.outline().load()).verdicts


def within_bounds(asked: BenchmarkInfo, run: RunInfo) -> Verdict:
    """Check this first: deriving a forged result with, say, a billion iterations would never end."""

    def problems() -> Iterator[str]:
        passes = {"iterations": run.iterations, "warmup": run.warmup, "streams": run.streams or None, "seed": run.seed}
        RunRequest(scale_factor=asked.scale_factor, **passes)  # pyright: ignore[reportArgumentType]
        if not set(asked.queries) <= set(asked.outline().queries):
            yield "it lists queries that its benchmark does not have"

    return check("figures", problems(), "")


def data_problems(facts: Facts, benchmark: Benchmark) -> Iterator[str]:
    scale, data = facts.benchmark.scale_factor, facts.evidence("verify_data")
    counts = {name: table["rows"] for name, table in data["tables"].items()}
    fingerprints = {name: table["fingerprint"] for name, table in data["tables"].items()}
    yield from differences("the data's scale", data["scale_factor"], scale)
    if workload := facts.benchmark.workload:
        yield from differences("the identity", workload.identity, identity(workload.definition, fingerprints))
    else:
        yield from differences("rows", counts, benchmark.row_counts(scale))
        if pinned := benchmark.pinned_fingerprints(scale):
            yield from differences("fingerprint", fingerprints, pinned)
        elif data["pinned"] or data["control_scale"] != benchmark.control_scale:
            yield f"scale {scale:g} has no pinned fingerprints here, and the run's control scale is missing or wrong"
    if (storage := facts.platform.storage).format == "native" and storage.read_only:
        yield "it claims that the engine cannot write its native tables"
    if "load" in facts.benchmark.phases:
        yield from differences("rows loaded", facts.evidence("verify_load")["rows"], sum(counts.values()))
    if "power" in facts.benchmark.phases:
        qualified = facts.evidence("qualify")
        yield from differences("queries qualified", qualified["queries"], len(facts.benchmark.queries))
        yield from differences("the scale of qualification", qualified["scale_factor"], min(1, scale))
        yield from rewrite_problems(facts)


def rewrite_problems(facts: Facts) -> Iterator[str]:
    tried = facts.evidence("check_rewrites").get("queries", {})
    replaced = [deviation.split()[0] for deviation in facts.deviations if is_replacement(deviation)]
    if variant := facts.platform.variant:
        replaced += [
            query for query in variant.rewrites if query in facts.benchmark.queries and facts.evidence("qualify")
        ]
    for query in dict.fromkeys(replaced) if facts.method_version >= 3 else ():
        if query not in tried:
            yield f"{query} ran from a file of its own, which was not tried on generated databases"
    for query, own in tried.items():
        if not 0 <= own["not_empty"] <= own["databases"]:
            yield f"{query} has more answers on generated databases than there were databases"


def _figures(facts: Facts, result: Result, benchmark: Benchmark) -> Iterator[str]:
    again, claims = derived(facts, benchmark), {"status", "trial_reasons", "summary", "resources"}
    wording = {"summary": {"tpc_metrics": {"label"}}}  # a later release may word it otherwise
    stored, computed = (each.model_dump(include=claims, exclude=wording) for each in (result, again))
    yield from differences("", stored, computed)
    yield from differences("verdicts", *({v.name: v.passed for v in each.verdicts} for each in (result, again)))
    for earlier, later in pairwise(result.samples):
        # One reading of the clock ends a stream's query and starts its next.
        in_turn = _stream_of(earlier) == _stream_of(later) and {earlier.query, later.query} <= set(
            result.benchmark.queries
        )
        if in_turn and abs(earlier.start + earlier.seconds - later.start) > CLOCK_SECONDS:
            yield f"{later.query} in {later.phase} test {later.iteration} does not start when {earlier.query} ends"


def _stream_of(sample: Sample) -> tuple[str, int, int]:
    return sample.phase, sample.iteration, sample.stream


def planned_passes(facts: Facts, benchmark: Benchmark) -> list[Pass]:
    """Those that the run's seed gives, by the rules of its method version."""
    asked, run = facts.benchmark, facts.run
    if "power" not in asked.phases:
        return []
    work = (asked.scale_factor, tuple(asked.phases), tuple(asked.queries))
    protocol = RunSpec(*work, run.iterations, run.warmup, run.streams, run.seed or 0, facts.platform.storage.read_only)
    passes = protocol_passes(benchmark, protocol, None)
    if facts.method_version < 2:
        return passes
    levels = RunRequest(concurrency=facts.request.get("concurrency", [])).concurrency
    cold = facts.request.get("cold", False) and not facts.evidence("measure").get("not_cold")
    passes = [*passes, *added_passes(benchmark, protocol, levels, cold=cold)]
    return without_repeats(passes, benchmark, protocol.scale, protocol.seed)


def _parameters(facts: Facts, benchmark: Benchmark) -> Iterator[str]:
    unseeded = benchmark.unrepeatable(facts.benchmark.scale_factor)
    planned = [
        (each.phase, each.iteration, stream.number, operation.id, list(operation.parameters))
        for each in planned_passes(facts, benchmark)
        for wave in each.waves
        for stream in wave
        for operation in stream.operations
    ]
    for number, (sample, expected) in enumerate(zip_longest(facts.samples, planned), 1):
        if sample is None or expected is None or (*_stream_of(sample), sample.query) != expected[:4]:
            yield f"sample {number} is not the query that the protocol runs at that position"
        elif sample.query not in unseeded and sample.parameters != expected[4]:
            yield f"{sample.query} in {sample.phase} test {sample.iteration} has {sample.parameters}, not {expected[4]}"


def _evidence(facts: Facts, benchmark: Benchmark) -> Iterator[str]:
    yield from data_problems(facts, benchmark)
    yield from differences("the use of S3", bool(facts.platform.data), bool(facts.request.get("data")))
    variant = facts.platform.variant
    yield from differences("the variant", variant and variant.name, facts.request.get("variant"))
    yield from differences("the storage", facts.platform.storage.format, facts.request.get("storage", "native"))
    if facts.failed_queries or facts.request.get("keep_going"):
        chosen = benchmark.outline.chosen_queries(facts.request["queries"], facts.request["skip"])
        listed = [*facts.benchmark.queries, *(each.query for each in facts.failed_queries)]
        yield from differences("queries timed or failed", sorted(listed), sorted(chosen))
    if "power" in facts.benchmark.phases:
        audit, timed = facts.evidence("audit"), len(facts.timed_queries())
        yield from differences("timed executions in the audit", audit["total"], timed)
        if facts.method_version < 2 and facts.benchmark.scale_factor > SAMPLED_ABOVE_SCALE:
            timed = len({(sample.phase, sample.query) for sample in facts.timed_queries()})
        yield from differences("executions audited", audit["checked"] + audit.get("unconfirmed", 0), timed)
        refreshes = sum(sample.query not in facts.benchmark.queries for sample in facts.samples)
        yield from differences("refreshes audited", audit["refreshes"], refreshes)
