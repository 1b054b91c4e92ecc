"""Read the statistics that a server keeps of its statements."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ...contracts.counting import grouped
from ...contracts.errors import ExecutionError
from .tally import CUT_OFF, FAILED, MOST_SAMPLES, MOST_SHAPES, Tally

Rows = Callable[[str], Sequence[Sequence[Any]]]  # runs a statement, or raises an ExecutionError
HIDDEN = "hidden from this login"
DAYS = 7  # of ClickHouse's log
# What a client appends to a ClickHouse query, and does not change its answer. Any other setting is refused.
HARMLESS = (
    r"(?:max_(?:execution_time|threads|memory_usage|bytes_before_external_\w+|(?:rows|bytes)_to_read)|priority"
    r"|log_comment|use_query_cache|query_cache_ttl)\s*=\s*(?:[\w.]++|'(?>(?:[^'\\]++|\\.)*)')"
)
CLIENTS_ENDING = re.compile(
    rf"(?:(?<!\s)\s++(?:format\s+(?!asc\b|desc\b)\w+|settings\s+{HARMLESS}(?>(?:\s*,\s*{HARMLESS})*))){{1,2}}[\s;]*\Z",
    re.I,
)
PG_STATISTICS = "Run: GRANT pg_read_all_stats TO the_login."


def read_postgres(rows: Rows, tally: Tally) -> None:
    """A statement inside a function is part of its caller's time."""
    found = rows("select extnamespace::regnamespace::text from pg_extension where extname = 'pg_stat_statements'")
    for sql, database, calls, milliseconds in rows(
        "select query, datname::text, calls, total_exec_time "
        f"from {found[0][0] if found else 'public'}.pg_stat_statements s join pg_database d on d.oid = dbid "
        "where calls > 0 and to_jsonb(s) ->> 'toplevel' is distinct from 'false' order by 4 desc"
    ):
        if sql in (None, "<insufficient privilege>"):
            tally.leave_out(HIDDEN, milliseconds / 1000, calls)
        else:
            tally.add(sql, database, milliseconds / 1000, calls)


def read_mysql(rows: Rows, tally: Tally) -> None:
    """A digest has no literals. Its sample has, which MariaDB lacks, and so have the statements in the history."""

    def from_table(columns: str, table: str) -> Sequence[Sequence[Any]]:
        return rows(f"select {columns} from performance_schema.events_statements_{table} as benchgate_pull")

    texts = []
    for columns, table in [
        ("schema_name, digest, query_sample_text", "summary_by_digest"),
        *(("current_schema, digest, if(errors, null, sql_text)", table) for table in ("history", "history_long")),
    ]:
        with suppress(ExecutionError):
            texts += from_table(columns, table)
    whole = grouped(((database, digest), sql) for database, digest, sql in texts if sql and not sql.endswith("..."))
    columns = "schema_name, digest, digest_text, count_star, sum_errors, sum_timer_wait, @@max_digest_length"
    for database, digest, text, calls, errors, picoseconds, longest in from_table(columns, "summary_by_digest"):
        seconds, samples = float(picoseconds) / 1e12, sorted(set(whole[database, digest]))[:MOST_SAMPLES]
        if errors >= calls:
            tally.leave_out(FAILED, seconds, calls)
        elif not text:  # the row for all that had no room in the table
            tally.leave_out(CUT_OFF, seconds, calls)
        elif not samples:
            # Nothing marks a digest that was cut, and its text may be a quarter shorter than its tokens.
            tally.add(_as_sql(text), database, seconds, calls - errors, is_whole=len(text) < 0.75 * longest)
        else:
            for sql in samples:
                tally.add(sql, database, seconds / len(samples), (calls - errors) / len(samples))


def _as_sql(digest: str) -> str:
    """A digest has spaces between all its tokens, which MySQL does not take in `COUNT ( * )`, and words of its own."""
    digest = re.sub(r"`(\w+)` \(|\b(?!(?:IN|AND|OR|ON|AS|FROM|JOIN|WHERE|NOT)\b)(\w+) \(", r"\1\2(", digest)
    digest = re.sub(r" (\.) |(\() | ([,)])", r"\1\2\3", digest)
    return re.sub(r"\bSQL_TSI_|(?<=\bDISTINCT)ROW\b", "", digest).replace("LIMIT ?, ...", "LIMIT ? OFFSET ?")


def read_clickhouse(rows: Rows, tally: Tally) -> None:
    """Of one server's log. A query that it ran for another server is part of that one's."""
    for database, has_failed, calls, seconds, samples, sql in rows(
        "select db, failed, calls, seconds, length(texts), arrayJoin(texts) from ("
        "select current_database as db, type != 'QueryFinish' as failed, count() as calls, "
        "sum(dateDiff('microsecond', query_start_time_microseconds, event_time_microseconds)) / 1e6 as seconds, "
        f"arraySort(groupArraySample({MOST_SAMPLES}, 1)(if(query_kind = 'Select', query, ''))) as texts "
        f"from system.query_log where is_initial_query and type != 'QueryStart' and event_date >= today() - {DAYS} "
        "group by db, failed, if(query_kind = 'Select', normalized_query_hash, 0) "
        f"order by seconds desc limit {MOST_SHAPES // 20})"
    ):
        if has_failed:
            tally.leave_out(FAILED, seconds / samples, calls / samples)
        else:
            tally.add(CLIENTS_ENDING.sub("", sql), database, seconds / samples, calls / samples)


# By dialect: the log's name, its reader, and how to get it.
SERVER_LOGS = {
    "postgres": (
        "pg_stat_statements",
        read_postgres,
        "Add pg_stat_statements to shared_preload_libraries, restart the server, and in this database run: "
        "CREATE EXTENSION pg_stat_statements; GRANT pg_read_all_stats TO the_login. Or name a csvlog with --log.",
    ),
    "mysql": (
        "performance_schema",
        read_mysql,
        "Start the server with performance_schema = on, and run: GRANT SELECT ON performance_schema.* TO the_login. "
        "Or name a slow log with --log.",
    ),
    "clickhouse": (
        "system.query_log",
        read_clickhouse,
        "Turn log_queries on, and run: GRANT SELECT ON system.query_log TO the_login.",
    ),
}
