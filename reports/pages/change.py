"""What a try's report says of its change: the answer in one line, and what the change cost."""

from collections.abc import Iterator, Sequence

from ...contracts.counting import counted, first_few, size
from ...reference.geometric_mean import MIX_NAME
from ...results.regression.change import may_be_cached, tries_in_words
from ...results.regression_record import Decision, Estimate, QueryFinding, RegressionResult, TriedChange
from ...results.stored import evidence_in
from ...results.unconfirmed import reasons, remedy
from ..page import Block, Fields
from .common import ratio_cells, seconds

MOST_NAMED = 3


def answer_to_try(result: RegressionResult, change: TriedChange) -> str:
    if error := result.error:
        return f"{'Not the same answer' if error.code == 'REWRITE_CHANGES_ANSWER' else 'No verdict'}: {error.message}"
    assert result.summary
    sentences = [_verdict(result, result.summary)]
    if not result.unconfirmed:
        count = change.generated_databases
        sentences.append(f"Same answers on your data{f' and on {count:,} generated databases' if count else ''}.")
    sentences.append(tries_in_words(change.earlier_tries or (), result.finding))
    return " ".join(filter(None, sentences))


def change_fields(change: TriedChange) -> Iterator[Block]:
    cost, earlier = change.cost, change.earlier_tries
    fields = {
        "rewrites": ", ".join(change.rewrites.values()),
        "design": ", ".join(change.design),
        "settings": ", ".join(map("=".join, change.settings.items())),
    }
    if cost:
        if cost.build_seconds is not None:
            built = f"{cost.build_seconds * 1000:,.0f} ms" if cost.build_seconds < 1 else seconds(cost.build_seconds)
            fields["to build"] = built + (f" and {size(cost.build_bytes)}" if cost.build_bytes is not None else "")
        fields["whole load"] = "{} without it, {} with it".format(*map(seconds, cost.load_seconds))
        if None not in cost.storage_bytes:
            fields["stored"] = "{} without it, {} with it".format(*map(size, cost.storage_bytes))
    for index, queries in change.index_use.items():
        fields[f"index {index}"] = f"in the plan of {first_few(queries)}" if queries else "no plan names it"
    if earlier:
        runs = first_few([f"{each.run_id} ({each.verdict})" for each in reversed(earlier)], MOST_NAMED)
        fields["tried before"] = f"{counted(len(earlier), 'time')}: {runs}"
    yield Fields(fields)


def _verdict(result: RegressionResult, decision: Decision) -> str:
    faster, slower = (decision.confirmed(verdict) for verdict in ("faster", "slower"))
    if decision.mix and decision.verdict != "inconclusive":
        opening = "No gain shown" if decision.verdict == "no change" else decision.verdict.capitalize()
        each = ", but ".join(filter(None, map(_times, (faster, slower))))
        return f"{opening}: {_overall(decision)}." + f" Within it, {each}." * bool(each)
    if faster and slower and not decision.mix:
        return f"Both faster and slower: {_times(faster)}, but {_times(slower)}."
    if decision.verdict == "slower" and faster:
        return f"Both faster and slower: {_times(faster)}, but {_overall(decision)}."
    if decision.verdict in ("faster", "slower"):
        return f"{decision.verdict.capitalize()}: {_times(faster or slower) or _overall(decision)}."
    if unconfirmed := decision.unconfirmed:
        advice = remedy(unconfirmed, others=len(unconfirmed) < len(decision.queries))
        return f"No finding: {reasons(unconfirmed)}. {advice}"
    if decision.verdict == "no change":
        return f"No gain shown: {_overall(decision)}."
    if may_be_cached(evidence_in(result.phases, "check_pair_timings")):
        return f"No finding: {_overall(decision)}, but a result cache could not be ruled out."
    if decision.mix:
        return f"Inconclusive: {_overall(decision)}."
    doubts = decision.confirmed("inconclusive")
    return f"Inconclusive: {', but '.join(filter(None, map(_times, (faster, doubts)))) or _overall(decision)}."


def _overall(decision: Decision) -> str:
    if decision.mix:
        return f"by the {MIX_NAME}, the queries take {_ratio(decision.suite)}"
    if len(decision.queries) == 1:
        return _times(decision.queries)
    return f"overall the queries take {_ratio(decision.suite)}"


def _times(queries: Sequence[QueryFinding]) -> str:
    """The largest changes first."""
    ordered = sorted(queries, key=lambda each: min(each.ratio, 1 / each.ratio))
    more = [f"{len(rest)} more likewise"] if (rest := ordered[MOST_NAMED:]) else []
    return " and ".join([*(f"`{each.query}` takes {_ratio(each)}" for each in ordered[:MOST_NAMED]), *more])


def _ratio(found: Estimate) -> str:
    return "{} times as long ({})".format(*ratio_cells(found))
