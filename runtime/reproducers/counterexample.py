"""Tell how a rewrite's answer differs: in an error that holds no SQL, and in a script that runs without benchgate."""

import shlex
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ...contracts.counting import counted
from ...contracts.errors import ExecutionError
from ...gates.answers import shown_row
from ...gates.equivalence import Counterexample, Engines
from ...gates.equivalence.constraints import Schema
from ...gates.equivalence.databases import size
from ...gates.equivalence.engines import ScratchEngine
from ...platforms.table_sql import as_text, table_scripts
from .script import ANSWER_ROWS, answer_lines, comment, ended

ROWS_IN_WORDS = 6


def described(found: Counterexample, schema: Schema) -> dict[str, Any]:
    """Without the answers' column names, which may be pieces of SQL."""
    trial = found.trial
    return {
        "parameters": list(found.pair.original.query.parameters),
        "rows": size(found.rows),
        "tables": {
            name: [dict(zip(schema.tables[name].column_names, map(_plain, row), strict=True)) for row in rows]
            for name, rows in found.rows.items()
        },
        "original": _first_rows(trial.expected),
        "rewrite": _first_rows(trial.found),
        "difference": trial.difference,
        "constraint": found.constraint,
        "in_words": _in_words(found, schema),
    }


def changes_answer(query: str, source: str, run_id: str, counterexample: dict[str, Any]) -> ExecutionError:
    details = {name: value for name, value in counterexample.items() if name != "in_words"}
    rows = counted(details["rows"], "made-up row") if details["rows"] else "empty tables"
    advice = f"Correct {source}"
    if constraint := details["constraint"]:
        advice += f", or declare {constraint} in schema.sql if that always holds: with it, no difference was found"
    command = shlex.join(["benchgate", "show", run_id, "--counterexample", query])
    return ExecutionError(
        "REWRITE_CHANGES_ANSWER",
        f"{source} changes the answer to {query}: on {rows}, {details['difference'].rstrip('.')}.",
        f"The two may agree on today's data, but schema.sql allows {counterexample['in_words']}.",
        f"{advice}. Print a script that shows it: {command}",
        query=query,
        parameters=details["parameters"],
        source=source,
        counterexample=details,
    )


def script(found: Counterexample, source: str, engines: Engines[ScratchEngine]) -> str:
    """For the engine that ran the rewrite. If another ran the original, that text is in a comment."""
    engine, original, trial = engines.target.engine, found.pair.original.query, found.trial
    parameters = f", with the parameters {', '.join(original.parameters)}" * bool(original.parameters)
    header = [
        f"Written by benchgate. It needs only {engines.target.title}, and an empty database.",
        f"{source} changes the answer to {original.id}{parameters}: {trial.difference}",
        *([f"This would rule it out: {found.constraint}"] if found.constraint else []),
    ]
    tables = table_scripts(
        engine.table_script, ((engines.target.tables[name], rows) for name, rows in found.rows.items())
    )
    first = "\n".join(map(ended, engines.source.engine.statements(original)))
    sections = [
        comment(*header),
        *("\n".join(map(ended, statements)) for statements in tables),
        comment(f"The original gives, on {engines.source.title}:", *_answer(trial.expected)),
        first if engines.source is engines.target else comment(first),
        comment(f"{source} gives, on {engines.target.title}:", *_answer(trial.found)),
        "\n".join(map(ended, engine.statements(found.pair.rewrite.query))),
    ]
    return "\n\n".join(sections) + "\n"


def _answer(answer: object) -> Iterator[str]:
    return answer_lines(answer) if isinstance(answer, pa.Table) else iter(["  an error"])


def _first_rows(answer: Any) -> list[list[str]] | None:
    """None for an error."""
    return (
        [shown_row(answer, row) for row in range(len(answer))[:ANSWER_ROWS]] if isinstance(answer, pa.Table) else None
    )


def _plain(value: object) -> object:
    return value if value is None or isinstance(value, int | float | str) else as_text(value)


def _in_words(found: Counterexample, schema: Schema) -> str:
    """The first rows, by their keys and the columns that the texts read."""

    def shown(table: str, row: tuple[Any, ...]) -> str:
        own = schema.tables[table]
        values = zip(own.column_names, row, strict=True)
        kept = ((name, value) for name, value in values if (table, name) in found.columns or name in own.key)
        texts = (f"{n} = {'NULL' if v is None else repr(v) if isinstance(v, str) else as_text(v)}" for n, v in kept)
        return f"{table} ({', '.join(texts)})"

    rows = [(table, row) for table, own in found.rows.items() for row in own]
    more = f"; and {len(rows) - ROWS_IN_WORDS:,} more" if rows[ROWS_IN_WORDS:] else ""
    return f"these rows: {'; '.join(shown(*each) for each in rows[:ROWS_IN_WORDS])}{more}" if rows else "empty tables"
