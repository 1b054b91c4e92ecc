"""Check a connection's URL, log in, and say why that failed."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...contracts.errors import PlatformError, invalid
from .session import CONNECT_SECONDS

if TYPE_CHECKING:
    import psycopg

REFUSALS = r"authentication|password|pg_hba|does not exist|permission denied|not permitted"


def connect(conninfo: str, application_name: str | None = None) -> "psycopg.Connection[Any]":
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    chosen = conninfo_to_dict(conninfo).get("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT"))
    try:
        return psycopg.connect(
            conninfo,
            autocommit=True,
            prepare_threshold=None,
            connect_timeout=chosen or CONNECT_SECONDS,
            application_name=application_name,
            client_encoding="UTF8",
        )
    except psycopg.OperationalError as error:
        raise _not_connected(error) from None


def checked_url(url: str) -> str:
    """libpq's own complaint would quote the URL, or the part of a password that it took for the host."""
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    with suppress(psycopg.Error, UnicodeError):
        login = conninfo_to_dict(url)
        if not any("@" in str(login.get(part)) for part in ("host", "port", "dbname")):
            return url
    form = "Store it as postgresql://user:password@host:port/database, with special characters percent-encoded."
    raise invalid("connection", "The connection's URL is not one that PostgreSQL understands.", form)


def _not_connected(error: Exception) -> PlatformError:
    attempts = [line.strip("-. ") for line in str(error).splitlines()]  # one for each address of the host
    if refusal := next((line for line in attempts if re.search(REFUSALS, line)), None):
        return PlatformError(
            "PLATFORM_LOGIN_REFUSED",
            f"PostgreSQL refused the login: {refusal}.",
            "The user, password or database is wrong, or pg_hba.conf does not admit this machine.",
            "Correct the URL, and store it again with `benchgate connection add`.",
        )
    return PlatformError(
        "PLATFORM_UNREACHABLE",
        f"PostgreSQL cannot be reached: {attempts[0]}.",
        "The server is down, the host or port is wrong, or a firewall is in the way.",
        "Check the server with pg_isready, or store the right URL with `benchgate connection add`.",
    )
