"""Whether a run is qualified, and so gets a metric, or is only a trial."""

from collections.abc import Sequence
from dataclasses import replace

from ...contracts.counting import first_few
from ...reference.outline import LISTED_SCALES, Outline
from ..record import failed_in_words
from .facts import Facts

LEAST_ITERATIONS = 3
SAME_WORK_ADVICE = "write :name in a filter, and give it values that select different rows"


def trial_reasons(
    outline: Outline, scale: float, phases: Sequence[str], queries: Sequence[str], iterations: int
) -> list[str]:
    """Why a run that passes every gate is only a trial. Empty if it is qualified."""
    reasons = []
    if scale not in outline.scales:
        reasons.append(f"scale {scale:g} is not one of {', '.join(map(str, outline.scales))}")
    if "power" not in phases:
        return [*reasons, "no phase is timed"]
    if set(queries) != set(outline.queries):
        reasons.append(f"it runs {len(queries)} of the {len(outline.queries)} queries")
    if fixed := [query for query in queries if query in outline.fixed_queries]:
        named = first_few(fixed)
        reasons.append(
            f"no parameter varies in {named} (write :name in a filter, and give its values under [parameters] in "
            "workload.toml)"
        )
    if iterations < LEAST_ITERATIONS:
        reasons.append(f"it has {iterations} of the {LEAST_ITERATIONS} iterations needed")
    return reasons


def trial_reasons_of(facts: Facts, outline: Outline) -> list[str]:
    asked = facts.benchmark
    if facts.method_version < 2:
        outline = replace(outline, scales=LISTED_SCALES)
    failed = [failed_in_words(facts.failed_queries)] if facts.failed_queries else []
    return [*failed, *trial_reasons(outline, asked.scale_factor, asked.phases, asked.queries, facts.run.iterations)]
