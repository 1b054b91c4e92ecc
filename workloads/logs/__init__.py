"""Find the reads that took most time in a database's log, and write them as a workload's queries."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from ...contracts.counting import counted, first_few
from ...contracts.errors import ClientError, ExecutionError
from ...contracts.progress import Report
from ...contracts.sample import Record
from ...contracts.tables import folded
from ...sql.statements import NotAQuery, analysing
from ...storage.files import sha256_of_values
from ..contents import read_contents
from ..data.source import read_data
from ..parameterize.probe import Unsuitable, probing
from ..settings import LARGEST_FILE, edited_settings
from .files import HOW_TO_LOG, read_file
from .servers import HIDDEN, PG_STATISTICS, SERVER_LOGS, Rows
from .shapes import ALIKE, Made, query_of
from .tally import WRITES, Tally, Total

UNFINISHED = "unfinished"  # the folder of the queries that need the user's hand
MOST_TRIED = 500  # shapes, besides those that are kept
SECONDS_A_SHAPE = 60  # for trying its values
DATABASE = {"postgres": "current_database()::text", "mysql": "database()", "clickhouse": "currentDatabase()"}
NEED_A_HAND, LIGHTER = "that need your hand", "reads that took less time"
REFUSALS = {
    "WORKLOAD_UNKNOWN_TABLE": "reads of tables that were not pulled",
    "WORKLOAD_QUERY_REFUSED": "refused, as they change settings or reach outside the tables",
}


@dataclass(frozen=True)
class Log:
    name: str
    tally: Tally
    is_file: bool = False
    notes: tuple[str, ...] = ()


class Share(Record):
    calls: int
    seconds: float
    share: float = Field(description="Of the time of all statements in the log, or of their calls if it has no times.")


class LoggedQuery(Share):
    query: str
    values: str = Field(description="`seen` in the log, `like those seen`, `drawn` from the columns, or `none`.")
    guessed: list[str] = Field(description="The usual values that placeholders got, where no column gives one.")
    unknown: list[str] = Field(description="The placeholders that got no value.")


class Logged(Share):
    """The share is that of the queries that were written."""

    source: str
    queries: list[str]
    kept: list[LoggedQuery]
    unfinished: list[LoggedQuery]
    left_out: dict[str, Share] = Field(description="By the reason.")
    notes: list[str]


def read_log(dialect: str, rows: Rows, file: Path | None, report: Report) -> Log:
    """Raises if the file is no log. If the server's own cannot be read, a note says so."""
    named = rows(f"select {DATABASE[dialect]} as benchgate_pull") if dialect in DATABASE else [[""]]
    log = _read(tally := Tally(dialect, named[0][0] or ""), rows, file, report)
    # As when the tables are pulled from a restored copy, or the connection names no database.
    may_be_another = file.is_file() if file else tally.database in ("", "default")
    if tally.shapes or not tally.elsewhere or not may_be_another:
        return log
    other = max(tally.elsewhere, key=lambda each: tally.elsewhere[each].rank)
    note = f"The log has no reads of the connection's database, so those of {other[:64]} were taken."
    log = _read(Tally(dialect, other), rows, file, report)
    return replace(log, notes=(note, *log.notes))


def _read(tally: Tally, rows: Rows, file: Path | None, report: Report) -> Log:
    if file:
        name = f"the {read_file(file, tally, report)}"
        return Log(name, tally, True, () if tally.shapes else (f"{file} holds no reads. {HOW_TO_LOG[tally.dialect]}.",))
    if tally.dialect not in SERVER_LOGS:
        return Log("", tally, notes=("A database file keeps no log of its queries.",))
    name, read, remedy = SERVER_LOGS[tally.dialect]
    report(f"reading {name}", None)
    try:
        read(rows, tally)
    except ExecutionError as error:
        said = " ".join(error.message.split())[:200].rstrip(".")
        return Log(name, Tally(tally.dialect, ""), notes=(f"{name} cannot be read: {said}. {remedy}",))
    if HIDDEN in tally.left_out:
        return Log(name, tally, notes=(f"{name} hides other users' statements from this login. {PG_STATISTICS}",))
    # An empty one may be turned off.
    advice = "Pull again after your application has run." if tally.left_out else remedy
    return Log(name, tally, notes=() if tally.shapes else (f"{name} holds no reads of this database. {advice}",))


def write_queries(log: Log, folder: Path, top: int, report: Report = lambda *_: None) -> Logged:
    """Into a folder that has its tables and its workload.toml, which gets their parameters and weights."""
    tally, notes = log.tally, list(log.notes)
    try:
        made = _make_queries(tally, folder, top, report)
    except ClientError as error:  # which should not cost the copy
        tally, made = Tally(tally.dialect, tally.database), {}
        notes.append(f"No query could be taken from {log.name}. {error.message} {error.action}")
    kept = {query: each for query, each in made.items() if not each.unknown}
    whole = Total()
    for total in (*tally.left_out.values(), *(each.shape for each in kept.values())):
        whole.add(total.calls, total.seconds)

    def share(*totals: Total) -> dict:
        calls, seconds = sum(each.calls for each in totals), sum(each.seconds for each in totals)
        part = seconds / whole.seconds if whole.seconds else calls / (whole.calls or 1)
        return {"calls": round(calls), "seconds": round(seconds, 6), "share": part}

    _write(folder, made)
    listed = [
        LoggedQuery(query=query, values=m.values, guessed=list(m.guessed), unknown=list(m.unknown), **share(m.shape))
        for query, m in made.items()
    ]
    reasons = sorted(tally.left_out.items(), key=lambda item: item[1].rank, reverse=True)
    found = Logged(
        source=log.name,
        queries=list(kept),
        kept=[each for each in listed if not each.unknown],
        unfinished=[each for each in listed if each.unknown],
        left_out={reason: Share(**share(total)) for reason, total in reasons},
        notes=notes,
        **share(*(each.shape for each in kept.values())),
    )
    found.notes.extend(_notes(found, kept, bool(whole.seconds), bool(tally.shapes) or log.is_file))
    return found


def _write(folder: Path, made: dict[str, Made]) -> None:
    room = LARGEST_FILE / 2 / sum((len(ascii(each.query.draws)) for each in made.values()), 1)  # below 1 if short
    with edited_settings(folder) as settings:
        for query, each in made.items():
            file, draws = folder / (UNFINISHED if each.unknown else "queries") / f"{query}.sql", each.query.draws
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"{_heading(each)}{each.query.sql}\n", "utf-8")
            replace(each.query, draws=draws[: max(2, int(len(draws) * room))]).add_to(settings, query)
        if weights := {query: max(1, round(each.shape.calls)) for query, each in made.items() if not each.unknown}:
            settings["weights"] = weights


def _make_queries(tally: Tally, folder: Path, top: int, report: Report) -> dict[str, Made]:
    """By id. All else in the log is then among what its tally has left out."""
    made, kept = {}, 0
    if not tally.shapes:
        return made
    contents = read_contents(folder, for_data=True)
    catalog, data = contents.catalog, read_data(contents.tables, report)
    # Or a read of another schema's table would be taken for one of the pulled table of that name.
    catalog.taken_for |= dict.fromkeys(catalog.declared.values(), catalog.default or folded(tally.database))
    with probing(contents, data, SECONDS_A_SHAPE) as probe_of:
        for number, (key, shape) in enumerate(tally.heaviest()):
            if kept == top or number - kept >= MOST_TRIED:
                tally.leave_out(LIGHTER, shape.seconds, shape.calls)
                continue
            report("finding the queries' parameters", kept / top)
            try:
                with analysing("the query"):
                    each = query_of(shape, probe_of, tally.dialect)
            except ClientError as error:
                tally.leave_out(_reason(error), shape.seconds, shape.calls)
                continue
            if each.unknown:
                tally.leave_out(NEED_A_HAND, shape.seconds, shape.calls)
            if not each.unknown or len(made) - kept < top:
                stem = re.sub(r"\W+", "_", "_".join(sorted(each.tables)[:3]), flags=re.ASCII).strip("_")[:40]
                made[f"{stem or 'query'}_{sha256_of_values(key)[:6]}"] = each
            kept += not each.unknown
    return made


def _reason(error: ClientError) -> str:
    """Never the screening's own words, which may quote the statement."""
    if isinstance(error, Unsuitable | NotAQuery):
        return error.message if isinstance(error, Unsuitable) else WRITES
    return REFUSALS.get(error.code, "that cannot be parsed, or do not fit the tables")


def _heading(made: Made) -> str:
    if made.unknown:
        return (
            f"-- The log has no values, and none that select rows could be drawn for {first_few(made.unknown, 20)}.\n"
            "-- Write a literal or a :parameter in place of every placeholder, and move this file to queries/.\n"
        )
    guesses = f"-- The log has no values. Check these, which are guesses: {first_few(made.guessed, 20)}.\n"
    return guesses if made.guessed else ""


def _notes(found: Logged, kept: dict[str, Made], is_timed: bool, has_reads: bool) -> list[str]:
    notes, measure = [], "time" if is_timed else "calls"
    if kept:
        cover = counted(len(kept), "query covers", "queries cover")
        notes.append(
            f"{cover} {found.share:.1%} of the {measure} in {found.source}, with {counted(found.calls, 'call')}."
        )
    if found.left_out and has_reads:
        parts = (
            f"{each.share:.1%} {reason} ({counted(each.calls, 'call')})" for reason, each in found.left_out.items()
        )
        notes.append(f"Left out, by their share of the {measure}: {'; '.join(parts)}.")
    if kept and not is_timed:
        notes.append("The log has no durations. To rank by time, set log_min_duration_statement = 0.")
    remarks = {
        f"These need your hand, as the log lacks their values, and are in {UNFINISHED}/": [
            e.query for e in found.unfinished
        ],
        "These have guessed values, such as a LIMIT, which the top of each file lists": [
            q for q, m in kept.items() if m.guessed
        ],
        "The log shows one set of values for these, so they got others that keep about as many rows": [
            query for query, made in kept.items() if made.values == ALIKE
        ],
        "These select no rows with the values that were seen": [q for q, m in kept.items() if not m.selects_rows],
        "These have no literal that could become a parameter, so a run with them will be a trial": [
            query for query, made in kept.items() if not made.query.names
        ],
    }
    return [*notes, *(f"{remark}: {first_few(queries, 20)}." for remark, queries in remarks.items() if queries)]
