"""Draw values for placeholders from the columns that they are compared with."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from sqlglot import exp

from ...contracts.counting import grouped
from ...sql.literals import Slot
from ...sql.literals.comparisons import Comparison, comparisons, in_query, in_table
from ...sql.parameters import Value
from ...sql.resolution import Statement
from .probe import MOST_TRIES, Draw, Probe, fit_for

ROWS_SAMPLED = 200
REACH = 0.05  # the share of the rows that a bound lets in beyond the row that it is drawn for


def drawn_from_columns(probe: Probe, slots: Sequence[int], others: Draw) -> list[dict[int, Value]]:
    """The values of one draw are such that one row of the joined tables meets all its conditions."""
    statement, draws = probe.marked(slots, others), [dict[int, Value]() for _ in range(MOST_TRIES)]
    by_select = grouped(((id(each.select), each.is_aggregate), each) for each in comparisons(statement))
    for compared in by_select.values():
        for comparison, sample in _samples(probe, statement, compared):
            for number, draw in enumerate(draws):
                for operator, slot in comparison.tests:
                    own, at = probe.template.slots[slot], number + comparison.is_negated
                    if (value := _value(own, operator, sample, at % len(sample))) is not None:
                        draw[slot] = value
    texts = [probe.template.text_of(at) for at in range(len(probe.template.slots))]
    for draw in draws:  # PostgreSQL's $1 may be in several places
        known = {texts[at]: draw[at] for at in sorted(draw, reverse=True) if "$" in texts[at]}
        draw |= {at: known[text] for at, text in enumerate(texts) if text in known}
    return [draw for draw in draws if set(slots) <= set(draw)]


def _samples(probe: Probe, statement: Statement, compared: list[Comparison]) -> Iterator[tuple[Comparison, list[Any]]]:
    """Where the join cannot be run alone, each table is sampled apart."""

    def sampled(own: list[Comparison], rows: exp.Select | None) -> list[tuple[Comparison, list[Any]]]:
        names = [f"v{at}" for at in range(len(own))]
        query = rows and exp.select(*names).from_(rows.subquery("found")).where(*(f"{v} is not null" for v in names))
        shuffled = " || ".join(f"cast({name} as text)" for name in names)
        query = query and query.group_by(*names).order_by(f"md5({shuffled})").limit(ROWS_SAMPLED)
        found = query and probe.run(statement, query)
        return [(each, column.to_pylist()) for each, column in zip(own, found.columns, strict=True)] if found else []

    yield from sampled(compared, in_query(compared)) or (
        each for own in grouped((id(c.table), c) for c in compared).values() for each in sampled(own, in_table(own))
    )


def _value(slot: Slot, operator: str, sample: list[Any], at: int) -> Value | None:
    if fit_for(slot, found := sample[at]) is None:
        return None
    if slot.items:
        items = (fit_for(slot, each) for each in sample[at:] + sample[:at])
        return tuple(dict.fromkeys(each for each in items if each is not None))[: slot.items]
    if "like" in operator:
        return re.split(r"[%_\\]", str(found))[0][:3] + "%"
    ordered, reach = sorted(sample), int(len(sample) * REACH)
    if operator[0] == ">":
        found = ordered[max(0, bisect_left(ordered, found) - 1 - reach)]
    elif operator[0] == "<":
        found = ordered[min(len(ordered) - 1, bisect_right(ordered, found) + reach)]
    return fit_for(slot, found)
