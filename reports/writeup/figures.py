"""Every figure of the cited runs: those that their pages show, and the exact ones in their records."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from ...contracts.errors import ClientError
from ...results.check.record import CheckResult, CheckSummary
from ...results.comparison.gate import gated
from ...results.comparison_record import Comparison
from ...results.regression_record import RegressionResult
from ...results.stored import Reportable, SideBySide, Stored
from ..page import Page
from ..pages import ci_summary, page_of
from ..render.markdown import rendered
from .claims import Claim, claims
from .labels import ACCURACY, Label, label_of
from .names import Names
from .passages import passages
from .quantities import Kind, Quantity
from .sides import Side, sides_of

RECORDED = {"summary", "resources", "change", "profiles"}
SUFFIXES: dict[str, tuple[Kind, float]] = {
    r"(^|_)(ms|milliseconds)\b": ("time", 1e-3),
    r"(^|_)seconds\b": ("time", 1),
    r"_bytes\b": ("size", 1),
    r"\bratio\b": ("ratio", 1),
}
GATE_LIMIT = re.compile(r"(?i)fails what is more than (\d{1,4}(?:\.\d+)?)% slower")
MOST_SIDE_BY_SIDE = 8


@dataclass(frozen=True)
class Figure:
    kind: Kind
    value: Any  # in seconds or bytes, or as a fraction. Text for a version
    sides: frozenset[Side]
    query: str | None
    label: Label
    trials: frozenset[str]  # the runs that it is from, if they are trials
    step: float = 0  # if it is rounded, the last digit's worth
    against: frozenset[Side] = frozenset()  # of a ratio


@dataclass(frozen=True)
class Contest:
    """Sides that did the same work, so that their figures may be divided."""

    sides: Sequence[Side]
    ranks: dict[Side, int | None]  # equal or None where they could not be told apart
    unconfirmed: frozenset[str | None]  # None for the whole


class Evidence:
    def __init__(self, cited: dict[str, Stored], parts: Sequence[Stored], text: str) -> None:
        """`cited` is by each id as the text gives it."""
        results = list({each.run.id: each for each in (*cited.values(), *parts)}.values())
        self.sides = sides_of(results)
        self.figures: dict[str | None, list[Figure]] = defaultdict(list)  # by query
        self.shown: dict[object, list[tuple[Quantity, Figure]]] = defaultdict(list)  # by wording
        self.contests: list[Contest] = []
        self.queries = {
            query for result in results for query in _queries_in(result.model_dump(include={"benchmark", *RECORDED}))
        }
        everyone = list(dict.fromkeys(side for own in self.sides.values() for side in own))
        self.names = Names(everyone, self.queries, {short: each.run.id for short, each in cited.items()})
        named = list({each.run.id: each for each in cited.values()}.values())
        for result in results:
            wholes = [each for each in named if each is result or result.run.id in each.parts]
            self._add(result, self.sides[result.run.id], [result, *wholes])
            if isinstance(result, RegressionResult):
                for strict in (False, True):
                    self._add_summary(ci_summary.summary(result.for_reports(), strict=strict), [result])
        in_wholes = {part for each in named for part in each.parts}
        self._add_side_by_side([each for each in named if each.run.id not in in_wholes], GATE_LIMIT.findall(text)[:3])
        self._add_extremes(everyone)

    def _add_side_by_side(self, results: Sequence[Stored], limits: Sequence[str]) -> None:
        """What `compare` and its gate for CI would say of separate runs, whichever is named first."""
        groups: list[list[Stored]] = []
        for result in results:
            group = next((each for each in groups if _compared([each[0], result])), None)
            group.append(result) if group else groups.append([result])
        for group in groups:
            orders = [[first, *(each for each in group if each is not first)] for first in group]
            orders = orders[: 1 if group[MOST_SIDE_BY_SIDE:] else None]
            for order in (*orders, *(permutations(group, 2) if 2 < len(group) <= 4 else ())):
                if order[1:] and (compared := _compared(order)):
                    sides = [self.sides[each.run.id][0] for each in order]
                    self._add(compared, sides, order)
                    for limit in limits:
                        with suppress(ClientError):
                            self._add_summary(page_of(gated(compared, order, limit)), order)

    def _add(self, subject: Reportable, sides: Sequence[Side], results: Sequence[Stored]) -> None:
        page, summary = page_of(subject), getattr(subject, "summary", subject)
        trials = _trials(results if not isinstance(subject, CheckResult) else ())  # a check times nothing
        self._add_page(page, sides, trials)
        record = subject.model_dump(include=None if isinstance(subject, SideBySide) else RECORDED)
        query = getattr(subject, "request", {}).get("query")
        blank = Figure("plain", None, frozenset(sides), query, frozenset(), trials, against=frozenset(sides[:1]))
        if isinstance(summary, Comparison):
            record["per_query"] = [row for row in summary.rows() if row["query"] != "all"]
        if isinstance(summary, CheckSummary) and summary.per_query:
            right = summary.totals["right"] / len(summary.per_query)
            self.figures[None].append(replace(blank, kind="share", value=right, label=ACCURACY))
        contest = _contest(subject, sides)
        if contest and not any(set(sides) <= set(each.sides) for each in self.contests):
            self.contests.append(contest)
        for figure in self._recorded(record, "", blank, sides):
            self.figures[figure.query].append(figure)

    def _add_page(self, page: Page, sides: Sequence[Side], trials: frozenset[str]) -> None:
        """A page is read just as the text is, so that a figure which is added to a page needs no line here."""
        for claim, figure in self._read(page, sides, trials):
            said = claim.quantity
            compares = not said.is_end if said.kind == "ratio" else said.way not in (None, "of")
            if not (compares or said.is_chosen or said.bound):  # comparisons are worked out from the figures
                whose = figure.sides & (claim.sides or figure.sides) or figure.sides
                query = min(claim.queries) if claim.names_query else None
                self.figures[query].append(
                    replace(figure, sides=whose, query=query, against=figure.sides - whose or whose)
                )

    def _add_summary(self, page: Page, results: Sequence[Stored]) -> None:
        """One for CI. It can be quoted, but has no figure of its own."""
        self._read(page, [side for each in results for side in self.sides[each.run.id]], _trials(results))

    def _read(self, page: Page, sides: Sequence[Side], trials: frozenset[str]) -> list[tuple[Claim, Figure]]:
        found = []
        for claim in claims(passages(rendered(page)), self.names):
            said = claim.quantity
            value = said.number if isinstance(said.number, str) else said.number * said.scale
            label = (claim.words[0] or claim.words[1]) | ({"interval"} if said.is_end else set())
            figure = Figure(said.kind, value, frozenset(sides), None, label, trials, said.step * said.scale)
            self.shown[claim.wording].append((said, figure))
            found.append((claim, figure))
        return found

    def _recorded(self, value: Any, path: str, found: Figure, sides: Sequence[Side]) -> Iterator[Figure]:
        """A field's unit and measure are in its name. Whose it is, is in the fields beside it or above it."""
        if isinstance(value, list):
            for each in (each for each in value if isinstance(each, dict)):
                yield from self._recorded(each, path, found, sides)
        elif isinstance(value, dict):
            yield from self._fields(value, path, found, sides)
        elif isinstance(value, str) and re.fullmatch(r"\d+(\.\d+){2,}", value):
            yield replace(found, kind="version", value=value, label=label_of(path))
        elif isinstance(value, int | float) and not isinstance(value, bool):
            kind, scale = next((unit for form, unit in SUFFIXES.items() if re.search(form, path)), ("plain", 1))
            whose = found.sides - found.against if kind == "ratio" and found.sides > found.against else found.sides
            figure = replace(found, kind=kind, value=value * scale, sides=whose, label=label_of(path))
            yield figure
            if kind == "plain" and isinstance(value, float) and 0 <= value <= 1:
                yield replace(figure, kind="share")

    def _fields(self, fields: dict[str, Any], path: str, found: Figure, sides: Sequence[Side]) -> Iterator[Figure]:
        def called(*keys: str) -> frozenset[Side]:
            names = [str(fields.get(key)) for key in keys]
            return frozenset(side for side in sides if any(name in (side.name, side.run) for name in names))

        whose = called("run_id", "run", "id") or called("name")
        if "id" in fields and not whose:
            return
        query = fields.get("query", found.query)
        found = replace(found, sides=whose or found.sides, against=called("against") or found.against, query=query)
        if not whose:
            path += f" {fields.get('name', '')} {fields.get('detail', '')}"
        for key, value in fields.items():
            role = frozenset(side for side in sides if side.role and key.startswith(side.role))
            inner = replace(found, sides=role or found.sides)
            if (
                key in self.queries
                and not isinstance(value, str)
                and re.search("(queries|profiles|milliseconds)\\W*$", path)
            ):
                yield from self._recorded(value, path, replace(inner, query=key), sides)
            else:
                is_end = key in ("low", "high") and isinstance(fields.get("ratio"), float)
                yield from self._recorded(value, f"{path} {key}{' ratio' * is_end}", inner, sides)

    def _add_extremes(self, sides: Sequence[Side]) -> None:
        """Each query's share of the time, and the times of the quickest and the slowest query."""
        for side in sides:
            times = self.query_times(side)
            total = sum(each.value for each in times)
            for each in times if total else ():
                self.figures[each.query].append(
                    replace(each, kind="share", value=each.value / total, label=frozenset({"total"}))
                )
            for label, each in (("fastest", times[0]), ("slowest", times[-1])) if times else ():
                self.figures[None].append(replace(each, query=None, label=frozenset({label})))

    def query_times(self, side: Side) -> list[Figure]:
        """The quickest first."""
        times = {
            query: each
            for query in (side.work.queries if side.work else self.queries)
            for each in reversed(self.figures[query])
            if each.kind == "time" and each.sides == {side} and not each.step and each.label <= {"geomean"}
        }
        return sorted(times.values(), key=lambda each: each.value)


def _contest(subject: Reportable, sides: Sequence[Side]) -> Contest | None:
    if isinstance(summary := getattr(subject, "summary", subject), Comparison):
        ranks = {side: each.rank for side, each in zip(sides, summary.standings, strict=True)}
        return Contest(sides, ranks, frozenset([*summary.unconfirmed, *[None] * (not summary.confirmed)]))
    if isinstance(subject, RegressionResult) and (decision := subject.summary):
        places = {"faster": (2, 1), "slower": (1, 2)}.get(decision.verdict, (None, None))
        silent = [query for query in decision.unconfirmed if decision.says_nothing(query)]
        is_void = len(silent) == len(decision.queries) or subject.may_be_cached
        return Contest(sides, dict(zip(sides, places, strict=True)), frozenset([*silent, *[None] * is_void]))
    return Contest(sides, {}, frozenset()) if isinstance(subject, SideBySide) else None


def _compared(results: Sequence[Stored]) -> SideBySide | None:
    with suppress(ClientError):
        if all(each.kind == results[0].kind and not each.error for each in results):
            return results[0].compared_with(results[1:])
    return None


def _trials(results: Sequence[Stored]) -> frozenset[str]:
    return frozenset(each.run.id for each in results if each.status == "trial")


def _queries_in(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ()):
        if key == "query" and isinstance(inner, str):
            yield inner
        elif key in ("queries", "milliseconds") and isinstance(inner, list | dict):
            yield from (each for each in inner if isinstance(each, str))
        yield from _queries_in(inner)
