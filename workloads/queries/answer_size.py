"""The limit on an answer's size. A run keeps every timed answer in memory until it has been confirmed."""

from sqlglot import exp

from ...contracts.errors import ClientError
from ...sql.determinism import row_range
from ...sql.resolution import Statement
from ..data.source import FolderData
from ..scratch import scratch_answer

MOST_VALUES = 20_000_000  # rows times columns


def most_rows(query: exp.Query) -> int:
    return MOST_VALUES // max(1, len(query.selects))


def is_too_large(statement: Statement, query: exp.Query, data: FolderData) -> bool:
    """`query` is the resolved statement, or a variant of it. DuckDB counts only if its form leaves a doubt.

    It may give the count up: what makes an answer huge, such as a cross join, shows soon.
    """
    most = most_rows(query)
    if (bound := _most_possible(query, data)) is not None and bound <= most:
        return False
    unsorted = query.copy()
    unsorted.set("order", None)
    return bool(scratch_answer(statement, exp.select("1").from_(unsorted.subquery()).limit(1).offset(most), data))


def too_large(name: str, what: str, action: str) -> ClientError:
    message = f"{what} {name} has more than {MOST_VALUES:,} values, counting rows times columns."
    cause = "Every timed answer is kept in memory and compared. A missing join condition often makes one this large."
    return ClientError("WORKLOAD_ANSWER_TOO_LARGE", message, cause, action, source=name)


def _most_possible(query: exp.Query, data: FolderData) -> int | None:
    if (limit := row_range(query)[0]) is not None and limit <= most_rows(query):
        return limit
    aggregates = isinstance(query, exp.Select) and any(
        call.parent_select is query and not call.find_ancestor(exp.Window) for call in query.find_all(exp.AggFunc)
    )
    if aggregates and not query.args.get("group"):
        return 1
    if query.find(exp.Join, exp.SetOperation, exp.UDTF, exp.GenerateSeries, exp.Cube, exp.Rollup, exp.GroupingSets):
        return None
    return max(data.rows.values())
