"""Load an ADBC driver, open its database, and ask what is behind it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ...contracts.errors import ClientError, PlatformError, install_command
from ..engine import Setup

if TYPE_CHECKING:
    from adbc_driver_manager import AdbcConnection, AdbcDatabase

FILE = "benchmark.db"
FOR_QUERIES = "statement."  # starts a setting that is an option of each query, and not of the database
PACKAGE_PREFIX = "adbc_driver_"
INFO = {0: "vendor", 1: "version", 100: "driver", 101: "driver_version"}  # by their codes in adbc.h
# A server may go by its own name and have an auditor's engine inside. Only that engine answers its statement.
PROBES = {
    "duckdb": "select library_version from pragma_version()",
    "clickhouse": "select dummy from system.one",
    "datafusion": "select arrow_typeof(1)",
}
REFUSALS = r"authenticat|unauthorized|password|pg_hba|does not exist|permission denied"
# Their clients sleep and ask again after an HTTP error such as 503, and no option turns that off.
RETRYING = r"snowflake|bigquery"
FLIGHT_SQL = {
    "adbc.flight.sql.rpc.with_cookie_middleware": "true",  # or the server forgets the session after each call
    "adbc.flight.sql.client_option.with_max_msg_size": str(2**31 - 1),  # 16 MiB will not hold every batch
}


def connect(setup: Setup) -> "tuple[AdbcDatabase, AdbcConnection]":
    """Without a connection, the database is a file in the worker's folder."""
    from adbc_driver_manager import AdbcConnection, AdbcDatabase, Error

    _refuse_if_it_retries(Path(setup.driver or "").name)
    os.environ.setdefault("PGCONNECT_TIMEOUT", "5")  # libpq would wait for minutes
    own = {name: value for name, value in setup.native_settings.items() if not name.startswith(FOR_QUERIES)}
    needed = FLIGHT_SQL if is_flight_sql(setup) else {}
    options = {**_library(setup.driver or ""), **needed, **own, **_options(setup.url or f"file:{FILE}")}
    try:
        database = AdbcDatabase(**options)
        return database, AdbcConnection(database)
    except Error as error:
        raise _not_connected(setup, error) from None


def is_flight_sql(setup: Setup) -> bool:
    return "flightsql" in Path(setup.driver or "").name or _options(setup.url or "").get("uri", "").startswith("grpc")


def query_options(setup: Setup) -> dict[str, str]:
    settings = setup.native_settings.items()
    return {name.removeprefix(FOR_QUERIES): value for name, value in settings if name.startswith(FOR_QUERIES)}


def identify(connection: "AdbcConnection", execute: Callable[[str], object]) -> dict[str, str]:
    """The names and versions that the driver gives, and the `underlying` engine."""
    import pyarrow as pa
    from adbc_driver_manager import Error

    rows = pa.RecordBatchReader.from_stream(connection.get_info()).read_all().to_pylist()
    info = {INFO[row["info_name"]]: str(row["info_value"]) for row in rows if row["info_name"] in INFO}
    for engine, sql in PROBES.items():
        with suppress(Error, pa.ArrowException, OSError):
            execute(sql)
            return info | {"underlying": engine}
    vendor = info.get("vendor", "unknown").lower()
    return info | {"underlying": next((engine for engine in (*PROBES, "polars") if engine in vendor), vendor)}


def _refuse_if_it_retries(driver: str) -> None:
    if re.search(RETRYING, driver, re.IGNORECASE):
        raise ClientError(
            "VALIDATION_INVALID_DRIVER",
            f"benchgate cannot time queries through the driver {driver}.",
            "Its client waits and sends a failed request again without a word, which would count as the query's time.",
            "Remove the platform with `benchgate platform remove NAME`. This database needs an adapter of its own: "
            "see 'Write an adapter' in docs/guides/engine.md.",
        )


def _library(driver: str) -> dict[str, str]:
    """A Python package's library if the name is of one. Otherwise the driver manager looks for it."""
    package = PACKAGE_PREFIX + driver.replace("-", "_").removeprefix(PACKAGE_PREFIX)
    if package.isidentifier() and find_spec(package):
        module = import_module(package)
        driver = (getattr(module, "driver_path", None) or module._driver_path)()
    # These two libraries are the engines themselves, and do not name their entry point as a driver would.
    own = re.fullmatch(r"(?:lib|_)(duckdb|chdb)\.(?!toml).*", Path(driver).name)
    return {"driver": driver} | ({"entrypoint": f"{own[1]}_adbc_init"} if own else {})


def _options(url: str) -> dict[str, str]:
    """`adbc:?KEY=VALUE&...` holds the driver's options. Any other URL is the driver's own."""
    if not url.lower().startswith("adbc:"):
        return {"uri": url}
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair)
    return {unquote(name): unquote(value) for name, _, value in pairs}


def _not_connected(setup: Setup, error: Exception) -> PlatformError:
    said, driver = " ".join(str(error).split())[:400], setup.driver or ""
    if "[Driver Manager]" in said:
        name = driver.replace("-", "_").removeprefix(PACKAGE_PREFIX)
        install = f"Run: {install_command(f'adbc-driver-{name}')}" if name.isidentifier() else "Check its path."
        cause = "No Python package, library or manifest has that name, or the library is not an ADBC driver."
        return PlatformError("PLATFORM_NOT_INSTALLED", f"The driver {driver} cannot be loaded: {said}", cause, install)
    if not setup.url:
        return PlatformError(
            "PLATFORM_START_FAILED",
            f"The driver {driver} cannot open a database in a file: {said}",
            "It needs a server, or refuses one of the settings.",
            "Store the server's URL with `benchgate connection add NAME`, and register with --connection NAME.",
        )
    action = "Check the server, or store the right URL with `benchgate connection add`."
    if re.search(REFUSALS, said, re.IGNORECASE):
        cause = "The user, password or database is wrong."
        return PlatformError("PLATFORM_LOGIN_REFUSED", f"The server refused the login: {said}", cause, action)
    cause = "The server is down, its address is wrong, or the driver does not take this URL or one of the settings."
    return PlatformError("PLATFORM_UNREACHABLE", f"The driver {driver} cannot connect: {said}", cause, action)
