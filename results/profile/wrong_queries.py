"""The SQL and plan of each query that a run answered wrongly. They are kept beside the run: a result holds no SQL."""

from pathlib import Path

from ...storage.home import folder
from ...storage.signed_json import read_signed, write_signed


def keep(run_id: str, query: str, *, whose: str, sql: str, plan: str) -> None:
    earlier = read_signed(_file(run_id)) or {}
    write_signed(_file(run_id), earlier | {query: {"whose": whose, "sql": sql, "plan": plan}})


def kept(run_id: str, query: str) -> dict[str, str] | None:
    return (read_signed(_file(run_id)) or {}).get(query) if run_id.isalnum() else None


def _file(run_id: str) -> Path:
    return folder("plans") / f"{run_id}.wrong.json"
