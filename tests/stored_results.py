"""Signed results made from the samples of one real run, with their times stretched."""

import json
import random
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path

from benchgate.contracts.errors import cancelled
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.distinct_parameters import without_repeats
from benchgate.reference.outline import find_outline
from benchgate.results import method, store
from benchgate.results.benchmark.derive import finished, rejected
from benchgate.results.benchmark.facts import Facts, facts_of
from benchgate.results.record import Result
from benchgate.results.regression.derive import RegressionFacts
from benchgate.results.stored import Stage

FIXTURES = Path(__file__).parent / "fixtures"
TPCH = find_outline("tpch").load()


@cache
def real_facts():
    return facts_of(Result.model_validate_json((FIXTURES / "format_1.json").read_text()))


def made(number=0, *, slower=1.0, noise=0.0, fails=False, **changes):
    """The run of night `number`. `changes` give new values to fields of its parts, such as `platform`.

    `slower` is one factor for all times, or a factor for each of some queries.
    """
    by_query, slower = (slower, 1) if isinstance(slower, dict) else ({}, slower)
    facts, luck, ends, samples = real_facts(), random.Random(number), {}, []
    for sample in facts.samples:
        lane = (sample.phase, sample.iteration, sample.stream)
        start, seconds = ends.get(lane, sample.start * slower), sample.seconds * slower * luck.lognormvariate(0, noise)
        seconds *= by_query.get(sample.query, 1)
        samples.append(sample.model_copy(update={"start": start, "seconds": seconds}))
        ends[lane] = start + seconds
    changes["run"] = {"id": f"{number:012x}", "timestamp": facts.run.timestamp - timedelta(hours=20_000 - number)}
    parts = {name: getattr(facts, name) for name in changes}
    parts = {n: p | changes[n] if isinstance(p, dict) else p.model_copy(update=changes[n]) for n, p in parts.items()}
    facts = replace(facts, **parts)
    facts.samples = [s for s in samples if s.query in facts.benchmark.queries or s.query.startswith("RF")]
    return rejected(facts, cancelled()) if fails else finished(facts, TPCH)


def with_evidence(facts, stage, **changes):
    earlier = facts.phases[stage].evidence if stage in facts.phases else {}
    return replace(
        facts, phases=facts.phases | {stage: Stage(status="passed", duration_ms=1, evidence=earlier | changes)}
    )


def current_facts(number=0, **changes):
    """The same run by today's method, which draws other parameters and has the timing gate."""
    facts = replace(facts_of(made(number, **changes)), method_version=method.current())
    asked, run = facts.benchmark, facts.run
    spec = RunSpec(1, tuple(asked.phases), tuple(asked.queries), run.iterations, run.warmup, run.streams, run.seed)
    drawn = (op for each in without_repeats(TPCH.passes(spec, None), TPCH, 1, run.seed) for op in each.operations)
    facts.samples = [
        sample.model_copy(update={"parameters": list(operation.parameters)})
        for sample, operation in zip(facts.samples, drawn, strict=True)
    ]
    return with_evidence(facts, "check_timings", rerun=["Q6"], refused=[], seconds=0.1)


def current_regression():
    """The facts of the stored regression check, with the timing gate."""
    old = store.read(FIXTURES / "format_2_regression.json")
    sides = [
        Facts(old.run, old.request, old.benchmark, side.platform, old.system, side.phases)
        for side in (old.baseline, old.candidate)
    ]
    facts = RegressionFacts(old.request, *sides, old.run.seed, old.phases)
    facts = with_evidence(facts, "confirm", ended="time", budget_seconds=0)
    return with_evidence(facts, "check_pair_timings", rerun=["Q6"], refused=[], seconds=0.1)


def stored(number=0, **changes):
    return store.save(made(number, **changes))


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.chmod(0o644)
    path.write_text(json.dumps(document))
    return path


def halve_timings(document):
    for sample in document["samples"]:
        sample["seconds"] /= 2
