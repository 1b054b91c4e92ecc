"""The timed tests with all their answers as one file: a line of JSON, then an Arrow stream for each answer."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ...contracts.workload import Operation, Query, Refresh, Staged
from ...gates.audit import TableState, TimedTest
from ...gates.timings import Rerun
from ...platforms.worker.clock import Execution
from ...storage.home import home


def write_timings(file: Path, tests: Sequence[TimedTest], reruns: Sequence[Rerun]) -> None:
    import pyarrow as pa

    def described(done: Execution) -> dict[str, Any]:
        timing = {"stream": done.stream, "start": done.start, "seconds": done.seconds}
        return {"timing": timing, **_operation(done.operation), "answers": len(done.answers)}

    header = {
        "tests": [
            {"phase": t.phase, "number": t.number, "states": t.states, "executions": list(map(described, t.executions))}
            for t in tests
        ],
        "reruns": [{**_operation(each.query), "answers": len(each.answers)} for each in reruns],
    }
    in_order = [*(done for test in tests for done in test.executions), *reruns]
    with file.open("wb") as out:
        out.write(TypeAdapter(Any).dump_json(header) + b"\n")
        for answer in (answer for each in in_order for answer in each.answers):
            with pa.ipc.new_stream(out, answer.schema) as writer:
                writer.write_table(answer)
        out.flush()
        os.fsync(out.fileno())


def read_timings(content: bytes) -> tuple[list[TimedTest], list[Rerun]]:
    import pyarrow as pa

    end = content.index(b"\n")
    header, source = TypeAdapter(Any).validate_json(content[:end]), pa.BufferReader(content)
    source.seek(end + 1)
    as_query, as_refresh = TypeAdapter(Query).validate_python, TypeAdapter(Refresh).validate_python
    as_states = TypeAdapter(list[TableState]).validate_python

    def answers(entry: dict[str, Any]) -> "list[pa.Table]":
        return [pa.ipc.open_stream(source).read_all() for _ in range(entry["answers"])]

    def execution(entry: dict[str, Any]) -> Execution:
        operation = (
            as_query(entry["query"]) if "query" in entry else _moved(as_refresh(entry["refresh"]), home().joinpath)
        )
        return Execution(**entry["timing"], operation=operation, answers=answers(entry))

    tests = [
        TimedTest(test["phase"], test["number"], list(map(execution, test["executions"])), as_states(test["states"]))
        for test in header["tests"]
    ]
    return tests, [Rerun(as_query(entry["query"]), answers(entry)) for entry in header["reruns"]]


def _operation(operation: Operation) -> dict[str, Operation]:
    """A query loses its translator, since the audit gives it the auditor's."""
    if isinstance(operation, Query):
        return {"query": replace(operation, translate=None)}
    return {"refresh": _moved(operation, lambda file: Path(os.path.relpath(file, home())))}


def _moved(refresh: Refresh, place: Callable[[Path], Path]) -> Refresh:
    """Its files are named from the home, which may be mounted elsewhere later. Copies in a bucket end with the run."""
    return replace(refresh, staged=tuple(Staged(each.table, place(each.file)) for each in refresh.staged))
