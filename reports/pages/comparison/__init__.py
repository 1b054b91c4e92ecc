"""A comparison's report: the answer, one table, charts and the set-up. The evidence comes last, folded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ....contracts.counting import grouped, number
from ....results.comparison.ranking import CONFIDENCE, DRIFT
from ....results.comparison.settling import TIE
from ....results.comparison_record import Comparison, ComparisonResult, RunDetails
from ....results.store import plans
from ....results.stored import warnings_of
from ....results.unconfirmed import reasons, remedy
from ...page import Bar, Block, Fields, Folded, Heading, Page, Panel, Panels, Table, Text, Verdicts, warning_blocks
from ..common import (
    LEVEL_HEADER,
    deviation_blocks,
    level_cells,
    machine,
    origin_blocks,
    platform_blocks,
    ratio_cells,
    ratio_text,
    replacement_notes,
    result_page,
)
from .answer import answer
from .contenders import Contender, contenders_of, took_turns
from .overview import main_title, ranking_blocks, suite_panels

FEW_PLATFORMS = 3  # so many fit in a title, and in a terminal with their intervals
MAIN_SETTINGS = ("threads", "memory_limit")
FINDINGS = {"slower": "slower", "faster": "faster", "tied": f"within {TIE:.0%}", "open": "not settled"}
OF_MEANS, OF_MIX = "geometric mean of those", "time of the mix: the sum of those, each times its query's weight"
METHOD = (
    "A query's time is the {} of its timed executions, and a platform's is the {}. "
    f"Intervals are at {CONFIDENCE:.0%}, and allow for a drift of {DRIFT:.0%} in the machine's speed between runs. "
    "Runs made at different times can only raise suspects, meaning queries that look slower. benchgate regress "
    "confirms a slowdown or rules it out."
)


def page(result: ComparisonResult) -> Page:
    if not (comparison := result.summary):
        return result_page(result)
    comparison = comparison.model_copy(update={"plans_seem_public": result.scaled})
    verdicts = Verdicts([each for each in result.verdicts if not each.passed or each.text != comparison.validation])
    blocks = _blocks(comparison, warnings_of(result), [verdicts], origin_blocks(result))
    return Page(_title(comparison), result.status, blocks)


def side_by_side(comparison: Comparison) -> Page:
    return Page(_title(comparison), "comparison", _blocks(comparison, comparison.warnings, [], []))


def _title(comparison: Comparison) -> str:
    names = [each.name for each in (*comparison.entries, *comparison.failed)]
    work = comparison.title.removesuffix(f": {', '.join(each.name for each in comparison.entries)}")
    return f"{work}: {f'{len(names)} platforms' if names[FEW_PLATFORMS:] else ', '.join(names)}"


def _blocks(comparison: Comparison, warnings: list[str], verdicts: list[Block], origin: list[Block]) -> list[Block]:
    contenders = contenders_of(comparison)
    suite = "Shorter is better, except for queries a second. A line shows the interval against the first bar."
    ranking, *own_runs = ranking_blocks(comparison, contenders)
    measured = [
        Panels("The whole suite", suite, list(suite_panels(comparison, contenders))),
        *own_runs,
        *_concurrency(contenders),
        *_queries(contenders),
        *_against_first(comparison, contenders),
    ]
    failed = [(query, name, why) for name, own in comparison.failed_queries.items() for query, why in own.items()]
    return [
        *([Table(("left out", "failed on", "why"), sorted(failed))] if failed else ()),
        Text(answer(comparison, contenders), "answer"),
        ranking,
        *replacement_notes(comparison.deviations),
        *(Text(note, "note") for note in _notes(comparison, contenders)),
        *_failures(comparison),
        *warning_blocks(warnings),
        *(measured if comparison.confirmed else ()),
        *_set_up(contenders),
        *deviation_blocks(comparison.deviations),
        Folded(
            "Evidence",
            [
                *verdicts,
                *_runs(comparison, contenders),
                Text(METHOD.format(contenders[0].entry.query_time, OF_MIX if comparison.weights else OF_MEANS), "note"),
                *origin,
                *_further_rounds(comparison),
            ],
        ),
        *_settings(contenders),
        *_plans(contenders, seem_public=comparison.plans_seem_public),
    ]


def _failures(comparison: Comparison) -> Iterator[Block]:
    for each in comparison.failed:
        first, _, rest = each.error.message.partition("\n")
        yield Text(f"{each.name} failed with {each.error.code}: {first}", "warning")
        if rest.strip():
            yield Text(rest.strip("\n"), "code")


def _notes(comparison: Comparison, contenders: Sequence[Contender]) -> Iterator[str]:
    if comparison.confirmed:
        yield f"A ratio is time over that of {contenders[0].name}, so above 1 is slower."
    if unconfirmed := comparison.unconfirmed:
        left_out = f"Not compared: {reasons(unconfirmed)}. " * comparison.confirmed
        yield left_out + remedy(unconfirmed, others=comparison.confirmed)
    if comparison.settling:
        yield comparison.settling.note
    if comparison.validation:
        yield comparison.validation
    if trial := comparison.trial_reasons:
        yield f"This is a trial: {'; '.join(trial)}."


def _concurrency(contenders: Sequence[Contender]) -> Iterator[Block]:
    levels = [(each.name, level) for each in contenders if each.details for level in each.details.concurrency]
    if levels:
        cells = [(name, *level_cells(level)) for name, level in sorted(levels, key=lambda pair: pair[1].clients)]
        yield Folded("Each level of concurrency", [Table(("platform", *LEVEL_HEADER), cells, range(1, 6))], open=True)


def _queries(contenders: Sequence[Contender]) -> Iterator[Block]:
    def cell(each: Contender, query: str) -> str:
        return number(each.times[query]) + (f" ({ratio_text(each.queries[query].ratio)}x)" if each.queries else "")

    def bar(each: Contender, query: str) -> Bar:
        runs = each.entry.milliseconds[query]
        return Bar(each.name, (each.times[query], min(runs), max(runs)), cell(each, query))

    queries = list(contenders[0].times)
    caption = "Milliseconds, and the ratio to the first bar. A line runs from the fastest execution to the slowest."
    own = ", in the platforms' own runs" * took_turns(contenders)
    yield Panels(
        f"Each query{own}", caption, [Panel(query, [bar(each, query) for each in contenders]) for query in queries]
    )
    cells = [(query, *(cell(each, query) for each in contenders)) for query in queries]
    table = Table(("query", *(each.name for each in contenders)), cells, range(1, 1 + len(contenders)))
    shown_in = ("html", "md", "terminal") if contenders[FEW_PLATFORMS:] else ("html", "md")
    yield Folded(f"Query times in ms, with their ratios to {contenders[0].name}{own}", [table], shown_in)


def _set_up(contenders: Sequence[Contender]) -> Iterator[Block]:
    if not (runs := {each.name: each.details for each in contenders if each.details}):
        return

    def shared(describe: Callable[[RunDetails], str]) -> str:
        whose = grouped((describe(run), name) for name, run in runs.items())
        return "; ".join(
            text + f" ({', '.join(names)})" * (len(names) < len(runs)) for text, names in whose.items() if text
        )

    def settings(run: RunDetails) -> str:
        main = {name: value for name, value in run.platform.settings.items() if name in MAIN_SETTINGS}
        return ", ".join(f"{name}={value}" for name, value in (main | run.chosen_settings).items())

    ids = {each.name: each.entry.run_id for each in contenders}
    cells = [(name, str(run.platform.version), settings(run), ids[name]) for name, run in runs.items()]
    yield Heading("Set-up")
    yield Fields(
        {
            "machine": shared(lambda run: "a server, of unknown hardware" if run.on_server else machine(run.system)),
            "protocol": shared(lambda run: run.protocol),
            "price": shared(lambda run: f"{run.cost.price_per_hour:g} an hour" if run.cost else ""),
        }
    )
    yield Table(("platform", "version", "main settings", "run"), cells)


def _runs(comparison: Comparison, contenders: Sequence[Contender]) -> Iterator[Block]:
    runs = {}
    for entry in (each.entry for each in contenders):
        metric = f"; {entry.metric} in its worst iteration" if entry.metric else ""
        runs[entry.name] = f"run {entry.run_id}, {entry.status}{metric}"
    for each in comparison.failed:
        runs[each.name] = f"run {each.run_id}. {each.error.likely_cause} {each.error.action}"
    yield Fields(runs)
    if comparison.label:
        yield Text(comparison.label, "note")


def _against_first(comparison: Comparison, contenders: Sequence[Contender]) -> Iterator[Block]:
    """The ratios of JSON and CSV, for a reader who named a baseline first."""
    first, times = comparison.standings[0], {each.name: each.times for each in contenders}
    header, rows = ["query"], {query: [query] for query in contenders[0].times}
    for each in comparison.standings:
        header += [f"{each.name} ms", *((f"{each.name} ratio", f"{each.name} interval") if each.queries else ())]
        for query, row in rows.items():
            row += [number(times[each.name][query]), *(ratio_cells(each.queries[query]) if each.queries else ())]
    tables: list[Block] = [Table(header, list(rows.values()), range(1, len(header)))]
    if first.name != contenders[0].name:
        overall = [
            (str(each.rank or "-"), each.name, number(each.milliseconds), *ratio_cells(each.against_first))
            for each in comparison.standings
        ]
        titles = (
            f"{'own-run ' * took_turns(contenders)}{each}"
            for each in (main_title(comparison), f"ratio to {first.name}", "interval")
        )
        tables.insert(0, Table(("rank", "platform", *titles), overall, (2, 3, 4), 2))
    shown_in = ("html", "md") if contenders[FEW_PLATFORMS:] else ("html", "md", "terminal")
    own = ", in the platforms' own runs" * took_turns(contenders)
    yield Folded(f"Each query's ratio and interval against {first.name}, which was named first{own}", tables, shown_in)
    for each in comparison.standings:
        if each.suspects:
            yield Text(f"Suspects, slower on {each.name} than on {first.name}: {', '.join(each.suspects)}.", "note")


def _settings(contenders: Sequence[Contender]) -> Iterator[Block]:
    if blocks := [b for each in contenders if each.details for b in platform_blocks(each.name, each.details.platform)]:
        yield Folded("All settings, and physical design", blocks, shown_in=("html", "md"))


def _plans(contenders: Sequence[Contender], *, seem_public: bool) -> Iterator[Block]:
    """They are kept beside each run, so a comparison from another home may have none. A workload's are left out."""
    by_query: dict[str, list[Block]] = defaultdict(list)
    for each in contenders:
        kept = plans.for_reports(each.entry.run_id, seems_public=seem_public)
        for query in (query for query in each.times if query in kept):
            by_query[query] += [Heading(each.name), Text(kept[query], "code")]
    if by_query:
        yield Folded("Query plans", [Folded(query, blocks) for query, blocks in by_query.items()], shown_in=("html",))


def _further_rounds(comparison: Comparison) -> Iterator[Block]:
    rows = [
        (p.name, p.against, str(p.rounds), f"{p.ratio.ratio:.3f}", ratio_cells(p.ratio)[1], FINDINGS[p.verdict])
        for p in comparison.pairs
    ]
    if rows:
        yield Heading("In turns")
        yield Table(("name", "against", "rounds", "ratio", "interval", "finding"), rows, (2, 3, 4), keys=2)
        yield Text("Turns cancel the machine's drift, so these ratios decide their ranks.", "note")
