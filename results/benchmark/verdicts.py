"""The five verdicts of a benchmark run, and the sentences that other kinds of result share with them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...contracts.counting import counted, first_few, grouped
from ..record import failed_in_words
from ..record.figures import Summary
from ..stored import Failure, failed_stage, stopped
from ..unconfirmed import unconfirmed_text, unreached
from ..verdicts import Outcome, Verdict, verdict_list
from .facts import Facts
from .status import LEAST_ITERATIONS, SAME_WORK_ADVICE

NO_TIMINGS = (False, "The run was rejected, so it keeps no timings.")


def verdicts(facts: Facts, summary: Summary, trial_reasons: list[str], error: Failure | None) -> list[Verdict]:
    untimed = NO_TIMINGS if error else (False, "Nothing was timed.")
    repetition = with_cache_check(_repetition(facts, summary), facts.evidence("check_timings"))
    validation = _validation(facts, summary, error)
    outcomes = {
        "data origin": data_origin(facts),
        "result validation": validation if error else with_rewrites(validation, facts.evidence("check_rewrites")),
        "filter variation": _variation(facts) if facts.samples else untimed,
        "repetition and variance": repetition if facts.samples else untimed,
        "metric": (False, "None: the run was rejected.") if error else _metric(summary, trial_reasons),
    }
    return verdict_list(outcomes)


def data_origin(facts: Facts) -> Outcome:
    if not (data := facts.evidence("verify_data")):
        return False, "The data failed verification." if "verify_data" in facts.phases else "No data was verified."
    if identity := facts.benchmark.identity:
        rows = sum(table["rows"] for table in data["tables"].values())
        size = f"{counted(rows, 'row')} in {counted(len(data['tables']), 'table')}"
        return True, f"The user's files: {size}, with valid types and keys. Identity {identity[:12]}."
    checked = f"From {data['generator']}; all {len(data['tables'])} tables pass their schemas"
    if data["pinned"]:
        return True, f"{checked} and match the official fingerprints."
    control = f"the same generator reproduced the official ones at scale {data['control_scale']:g}"
    return True, f"{checked}. This scale has no pinned fingerprints; {control}."


def _validation(facts: Facts, summary: Summary, error: Failure | None) -> Outcome:
    qualified, audit = facts.evidence("qualify"), facts.evidence("audit")
    if error:
        return False, stopped("run", failed_stage(facts.phases), error.code)
    if not audit:
        return False, "No query was run."
    unproven, counts = [*qualified["empty"], *qualified.get("unconfirmed", ())], summary.queries
    proven, unconfirmed = qualified["queries"] - len(unproven), unconfirmed_text(audit, qualified)
    failed = f"{failed_in_words(facts.failed_queries)}. Of the rest, " if facts.failed_queries else ""
    reused = _reused_checks(facts)
    if empty := facts.method_version >= 3 and not facts.benchmark.has_specification and audit.get("empty_queries"):
        unconfirmed += f" Empty tables give every answer to {first_few(empty)} too: choose parameters that select rows."
    proving_nothing = "that empty tables give too" if facts.method_version >= 3 else "empty on both engines"
    return counts.audited > 0 and not (unconfirmed or failed), (
        f"{failed}{proven} of {counted(qualified['queries'], 'query')} qualified against {qualified['against']}; "
        f"{counts.audited} of {counted(counts.passed, 'timed answer')} confirmed by {audit['against']}"
        + (f", and {audit['empty']} more {proving_nothing}." if audit["empty"] else ".")
        + f" {qualified.get('vouched_by', '')}".rstrip()
        + unconfirmed
        + reused
    )


def with_rewrites(outcome: Outcome, *evidence: Mapping[str, Any]) -> Outcome:
    """Add the texts that ran in place of queries, from the evidence of `check_rewrites`, to the verdict on answers."""
    passed, text = outcome
    tried = {own["source"]: own for each in evidence for own in each.get("queries", {}).values()}
    if not tried:
        return outcome
    databases, not_empty = (min(own[count] for own in tried.values()) for count in ("databases", "not_empty"))
    each = "at least " * (len(tried) > 1)
    text += (
        f" {first_few(list(tried), 3)} gave the original's answer on {counted(databases, 'generated database')}, where "
        f"{each}{not_empty} answers were not empty."
    )
    if few := unreached(*evidence):
        return False, f"{text} That is too few to confirm {first_few(few)}."
    return passed, f"{text} That is a test, not a proof."


def _reused_checks(facts: Facts) -> str:
    names = {"verify_load": "load check", "qualify": "qualification"}
    reused = [name for stage, name in names.items() if facts.evidence(stage).get("reused")]
    if not reused or facts.method_version < 2:
        return ""
    return f" The {' and the '.join(reused)} {'were' if reused[1:] else 'was'} reused from an earlier run."


def _variation(facts: Facts) -> Outcome:
    timed = [(each.query, tuple(each.parameters)) for each in facts.timed_queries()]
    distinct, total = len(set(timed)), len(timed)
    different = counted(distinct, "different query")
    text = f"Parameters drawn for each pass from seed {facts.run.seed}: {different} in {total} timed."
    if facts.method_version < 2:
        return distinct > len(facts.benchmark.queries), text
    return each_query_varies(timed, text, facts.evidence("audit").get("same_work", ()))


def each_query_varies(timed: Iterable[tuple[str, Sequence[str]]], text: str, same_work: Sequence[str] = ()) -> Outcome:
    """The audit names the queries in `same_work`, from method version 3."""
    if same_work:
        text += f" They do not change the work of {first_few(same_work)}: {SAME_WORK_ADVICE}."
    drawn = grouped((query, tuple(parameters)) for query, parameters in timed)
    if not (fixed := [query for query, own in drawn.items() if len(set(own)) == 1]):
        return not same_work, text
    named = "any query" if len(fixed) == len(drawn) else ", ".join(fixed[:5]) + " and others" * bool(fixed[5:])
    return False, f"{text} They did not vary for {named}."


def with_cache_check(outcome: Outcome, evidence: dict[str, Any]) -> Outcome:
    """Results of method version 1 have no such evidence."""
    passed, text = outcome
    if not evidence:
        return outcome
    if not evidence["rerun"]:
        return False, f"{text} The engine ran no query in a fresh form, so a result cache is not ruled out."
    if "unreached" not in evidence:  # before method version 3
        return passed, f"{text} Reruns in a fresh form showed no result cache."
    if missed := first_few(evidence["unreached"]):
        return False, f"{text} No fresh form reached the subqueries of {missed}, so a cache is not ruled out."
    return passed, f"{text} Reruns of {first_few(evidence['rerun'], 3)} in a fresh form showed no result cache."


def _repetition(facts: Facts, summary: Summary) -> Outcome:
    timing, run = summary.timing, facts.run
    if timing is None or timing.stdev_ms is None:
        return False, "One iteration, so the variance is unknown."
    warmup = f"{run.warmup or 'no'} warm-up pass{'es' if run.warmup > 1 else ''}"
    spread = f"a pass's time varies by {timing.stdev_ms / timing.total_ms:.1%}"
    return run.iterations >= LEAST_ITERATIONS, f"{run.iterations} iterations after {warmup}; {spread}."


def _metric(summary: Summary, trial_reasons: list[str]) -> Outcome:
    if (metrics := summary.tpc_metrics) is None:
        return False, f"None, as this is a trial: {'; '.join(trial_reasons)}."
    figure, spread = metrics.figures()[0]
    return True, f"{spread.name} {figure:,.1f}, from the worst of {len(spread.iterations)} iterations. {metrics.label}"
