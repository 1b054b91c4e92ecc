"""Verify a comparison's result: compute its standings again from the times."""

from collections.abc import Iterator

from ..benchmark.verify_benchmark import within_bounds
from ..comparison_record import ComparisonResult
from ..record import RunInfo
from ..regression.derive import GATES
from ..rounds.parameters import RoundDrawer
from ..rounds.record import MOST_ROUNDS
from ..verdicts import Verdict, check, differences, failed_verdicts
from .derive import doubt_about_rounds, rounds_note, rounds_verdict
from .ranking import finding, standings, unseparated
from .settling import FIRST_ROUNDS, ClosePairs, by_round


def checks(result: ComparisonResult) -> list[Verdict]:
    text = "Ratios, intervals and ranks follow from the times. Verify each platform's run for its evidence."
    found = [check("figures", _figures(result), text)]
    if result.turns or (result.summary and result.summary.settling and result.summary.settling.pairs):
        text = (
            "The further rounds follow from their seed, were audited, and give the ratios and ranks that are claimed."
        )
        found.append(check("further rounds", _further_rounds(result), text))
    return found


def _figures(result: ComparisonResult) -> Iterator[str]:
    if (summary := result.summary) is None:
        yield "its status and its figures contradict each other"
        return
    if any(each.weights != summary.weights for each in summary.entries):
        yield "its runs have different weights"
    again = standings(summary.entries, summary.pairs)
    found = finding(summary.entries, summary.pairs, summary.only_on, result.method_version)
    yield from differences("finding", summary.finding, found)
    yield from differences("standings", summary.standings, again)
    if result.method_version >= 2 and any(each.query_time != "mean" for each in summary.entries):
        yield "a query's time is not the mean of its executions"
    if (
        any(each.against_first for each in again)
        and summary.unconfirmed.keys() & summary.entries[0].milliseconds.keys()
    ):
        yield "its figures rest on a query that it lists as unconfirmed"
    if result.method_version >= 2 and result.status == "qualified":
        yield from failed_verdicts(result.verdicts, result.method_version)
        if summary.failed:
            yield "it is qualified, but a platform failed"
        if not any(each.rank for each in again) or any(each.status != "qualified" for each in summary.entries):
            yield "it is qualified, but has no ranking or includes a trial"


def _further_rounds(result: ComparisonResult) -> Iterator[str]:
    summary, work, rounds = result.summary, result.work, by_round(result.turns)
    if not (summary and summary.settling and work and 0 < len(rounds) <= FIRST_ROUNDS + MOST_ROUNDS):
        yield "its rounds and its summary contradict each other"
        return
    seed = summary.settling.seed or 0
    run = RunInfo(**dict(result.run), iterations=FIRST_ROUNDS, warmup=1, streams=0, seed=seed, python=None)
    if not (bounds := within_bounds(work, run)).passed:
        yield bounds.text
        return
    question = ClosePairs(unseparated(summary.entries), work.queries, summary.weights)
    drawer = RoundDrawer(work.outline().load(), work.scale_factor, seed, result.method_version)
    for turns in rounds:
        engines, queries = question.next_round() or ([], [])
        yield from drawer.differences(queries, turns)
        for turn in turns:
            yield from differences(f"the platforms of round {turn.round}", sorted(turn.seconds), sorted(engines))
        question.add_round(turns)
    for stored, again in zip(summary.settling.pairs, question.findings(), strict=True):
        yield from differences(f"{again.name} against {again.against}", stored, again)
    yield from differences("the note", summary.settling.note, rounds_note(result.turns, result.phases))
    for name in rounds[0][0].seconds:
        yield from (f"{name} did not pass {gate}" for gate in GATES if result.gates[name][gate].status != "passed")
    audit, timed = result.phases["audit_pairs"].evidence or {}, sum(len(turn.seconds) for turn in result.turns)
    yield from differences("executions audited", audit["checked"] + audit["unconfirmed"], timed)
    if result.method_version >= 3 and (doubt := doubt_about_rounds(work, result.phases)):
        yield f"its ranks rest on rounds in which {doubt}"
    if rounds_verdict(result.phases) not in result.verdicts:
        yield "its verdict on the rounds does not follow from their evidence"
