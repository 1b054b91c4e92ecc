"""Put our settings in force on a PostgreSQL connection, where no other client can come to see them.

A pooler lends each transaction any of its server connections, and whatever is set there for the session stays for the
next client. So unless the server connection is proved to be ours alone, each transaction sets all anew, for itself.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...contracts.errors import BenchgateError, ClientError
from ..engine import Execute, Session, quoted

# Whatever the role or the database sets. The worker keeps the time limit, and sessions idle while others work.
FIXED = {
    **dict.fromkeys(("statement_timeout", "lock_timeout", "transaction_timeout"), "0"),
    **dict.fromkeys(("idle_session_timeout", "idle_in_transaction_session_timeout"), "0"),
    **{"TimeZone": "UTC", "DateStyle": "ISO", "extra_float_digits": "3", "standard_conforming_strings": "on"},
    "client_connection_check_interval": "1s",  # so that a query ends if we are killed
}
# A server process that got our random name in its start-up packet was started for us. A pooler passes it on by SET.
PROBE = """
    select source = 'client' and setting = {name} as direct, set_config(name, reset_val, false), array(
        select name from pg_settings where name <> 'client_connection_check_interval' or version() ~ 'linux'
    ) as known from pg_settings where name = 'application_name'
"""
NOT_FOR_ONE_TRANSACTION = r"\"?(default_transaction_\w+|idle_session_timeout|seed|characteristics|transaction|all)\b"
# Each form of start-up SQL that changes a setting, and how it is written to last for one transaction.
LOCAL_FORMS = {
    r"set\s+(?>(?:local\s+|session\s+(?!authorization))?)(?P<name>(?:[^;']|'[^']*')+)": r"set local \1",
    r"reset\s+(?P<name>[\w.\"]+)": r"set local \1 to default",
    r"select\s+(?:pg_catalog\.)?set_config\s*\(\s*'(?P<name>[\w.]+)'\s*,\s*('[^']*')\s*,\s*(?:false|true)\s*\)": (
        r"select set_config('\1', \2, true)"
    ),
}
# These leave nothing in the session. A function that a SELECT calls could.
STATELESS = (
    r"(?!.*\bpg_temp|create\s+(\w+\s+){0,3}temp(orary)?\s)"
    r"((create|alter|drop|grant|insert|show)\s.*|select\s(?!.*\binto\b)[^(;]*)"
)


@dataclass(frozen=True)
class Settings:
    pooled: bool
    sql: str  # if `pooled`, it starts each transaction; otherwise each session

    @property
    def reported(self) -> dict[str, str]:
        return {"pooled": "true"} if self.pooled else {}


class PooledSession(Session):
    """Each transaction may get another server connection, so it begins with `settings` and leaves nothing behind."""

    def __init__(self, settings: Settings, *arguments: Any, **options: str) -> None:
        """The rest is for the driver's own session, which is the next base class."""
        super().__init__(*arguments, **options)
        self.settings = [settings.sql]

    def command(self, sql: str) -> None:
        if setting := local_form(sql):
            self.settings.append(setting)
        super().command(setting or sql)


def settings_for(execute: Execute, schema: str, chosen: Mapping[str, str], startup_sql: Sequence[str]) -> Settings:
    """`execute` runs on a new connection that gave `schema` as its application name."""
    [server] = execute(PROBE.format(name=quoted(schema))).to_pylist()
    pooled = not server["direct"]
    if pooled:
        _check_poolable(chosen, startup_sql)
    values = {name: value for name, value in FIXED.items() if name in server["known"]}
    values |= {"application_name": schema, **chosen}
    # With ours as the only schema on the path, no statement can name one of the user's tables by accident. Unless it
    # is named last, pg_temp is searched first, and another client may have left a table there.
    path = ("search_path", f"{schema}, pg_temp" if pooled else schema)
    calls = (f"set_config({_text(name)}, {_text(value)}, {pooled})" for name, value in (*values.items(), path))
    return Settings(pooled, f"select {', '.join(calls)}")


def local_form(sql: str) -> str | None:
    """The statement as it lasts for one transaction. None if it is not a setting that can."""
    for pattern, form in LOCAL_FORMS.items():
        if found := re.fullmatch(pattern, sql, re.IGNORECASE):
            return None if re.match(NOT_FOR_ONE_TRANSACTION, found["name"], re.IGNORECASE) else found.expand(form)
    return None


def _check_poolable(chosen: Mapping[str, str], startup_sql: Sequence[str]) -> None:
    for name in chosen:
        if re.match(NOT_FOR_ONE_TRANSACTION, name, re.IGNORECASE):
            raise _needs_a_session(f"The setting {name}")
    for number, sql in enumerate(startup_sql, 1):
        if not local_form(sql) and not re.fullmatch(STATELESS, sql, re.IGNORECASE | re.DOTALL):
            raise _needs_a_session(f"Start-up statement {number}")


def _needs_a_session(what: str) -> BenchgateError:
    return ClientError(
        "VALIDATION_INVALID_CONNECTION",
        f"{what} could outlast its transaction, and so reach other clients of this PostgreSQL connection.",
        "A pooler such as PgBouncer stands before the server. Or, with ADBC, the URL sets application_name, which "
        "keeps benchgate from seeing that none does.",
        "Store the server's own address with `benchgate connection add NAME --replace`, or register the platform "
        "without it. A plain SET works through a pooler.",
    )


def _text(value: str) -> str:
    """A literal that reads the same whatever standard_conforming_strings is."""
    return "E" + quoted(value.replace("\\", "\\\\"))
