"""Logs in the servers' formats, and what becomes of them."""

import csv
import io
import tomllib

from workload_folders import shop

from benchgate.workloads.logs import read_log, write_queries


def csvlog(*records):
    """Each is a message, or some of its fields."""
    text = io.StringIO()
    for record in records:
        given = {"message": record} if isinstance(record, str) else record
        own = {"database": "shop", "session": "a.1", "severity": "LOG", "detail": ""} | given
        start = ["2024-06-01 12:00:00.000 UTC", "app", own["database"], 1, "", own["session"], 1, "", "", "", 0]
        csv.writer(text).writerow([*start, own["severity"], "00000", own["message"], own["detail"], *[""] * 11])
    return text.getvalue()


def ran(sql, milliseconds=1):
    return f"duration: {milliseconds} ms  statement: {sql}"


def log_of(tmp_path, content, dialect="postgres"):
    (file := tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(dialect, lambda _: [["shop"]], file, lambda *_: None)


def written(tmp_path, content, top=20):
    folder = shop(tmp_path / "shop", {"workload.toml": 'dialect = "postgres"\nnow = 2024-04-01T00:00:00Z\n'})
    return folder, write_queries(log_of(tmp_path, content), folder, top)


def draws_in(folder):
    """By query."""
    parameters = tomllib.loads((folder / "workload.toml").read_text())["parameters"]
    return {key.rpartition(".")[0]: draws for key, draws in parameters.items()}
