"""`connection add`, `list` and `remove`."""

import sys
from contextlib import AbstractContextManager
from getpass import getpass
from urllib.parse import urlsplit

from cyclopts import App

from ....contracts.errors import invalid
from ....contracts.redaction import secrets_in
from ....contracts.request import RunRequest
from ....runtime import connections
from ....runtime.request_parsing import parse
from ..terminal import Json, Replace, emit, print_table

connection = App(name="connection", help="Store, list or remove connections to database servers, S3 or Dask.")


def _prefect() -> AbstractContextManager[object]:
    from ....deployments.api import prefect_api

    return prefect_api()


def _checked(name: str) -> str:
    return parse(RunRequest, {"connection": name}).connection or name


def _host(url: str) -> str:
    """Of an S3 URL, the bucket. Its secret key may hold a slash."""
    return urlsplit(f"//{url.rpartition('@')[2]}" if url.lower().startswith("s3:") else url).netloc.rpartition("@")[2]


@connection.command
def add(name: str, url: str | None = None, *, replace: Replace = False, as_json: Json = False) -> None:
    """Store a server's URL as a Prefect secret.

    Parameters
    ----------
    name
        What runs will call it: letters, digits and dashes.
    url
        Only for a URL that holds no secret. Otherwise it is asked for, or read from standard input.
        For S3: s3://KEY:SECRET@BUCKET/PREFIX?region=REGION&endpoint=URL. For Dask: tcp://HOST:PORT.
    """
    name = _checked(name)
    if secrets_in(url):
        message = "A password on the command line stays in the shell's history, and other users can see it."
        raise invalid("connection", message, f"Run `benchgate connection add {name}` and give the URL when asked.")
    url = url or (getpass("URL (hidden): ") if sys.stdin.isatty() else sys.stdin.readline(connections.LONGEST_URL + 2))
    url = str(url).removeprefix("\ufeff").strip()
    platform = connections.platform_of(url)
    with _prefect():
        connections.CONNECTIONS.add(name, url, replace=replace)
    usage = f"Stored. Use it with: benchgate run {connections.usage(name, platform)}"
    emit({"name": name, "platform": platform}, as_json, usage)


@connection.command(name="list")
def list_connections(*, as_json: Json = False) -> None:
    """List the connections, without their secrets."""
    with _prefect():
        urls = {name: connections.CONNECTIONS.read(name) for name in connections.CONNECTIONS.names()}
    found = [{"name": name, "platform": connections.use_of(url), "host": _host(url)} for name, url in urls.items()]
    rows = [list(each.values()) for each in found]
    for_people = (lambda _: print_table(("name", "for", "host"), rows)) if rows else "No connection is stored."
    emit({"connections": found}, as_json, for_people)


@connection.command
def remove(name: str, /, *, as_json: Json = False) -> None:
    """Delete a connection's secret."""
    name = _checked(name)
    with _prefect():
        connections.CONNECTIONS.remove(name)
    emit({"removed": name}, as_json, "Removed.")
