"""`platform add`, `list` and `remove`."""

import os
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ....contracts.errors import invalid
from ....storage.names import registered_platforms
from ....storage.names.registered_platforms import PLATFORMS
from ..request_options import settings
from ..terminal import Json, Replace, console, emit, print_fields
from .run import Python, interpreter

platform = App(name="platform", help="Name your own build or configuration of an engine, or list or remove such names.")

Pairs = Annotated[list[str] | None, Parameter(metavar="KEY=VALUE")]


@platform.command
def add(
    name: str,
    /,
    *,
    base: Annotated[str, Parameter(name="--from", metavar="PLATFORM")],
    set: Pairs = None,
    sql: Annotated[list[str] | None, Parameter(metavar="TEXT", allow_leading_hyphen=True, json_list=False)] = None,
    sql_file: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    python: Python = None,
    jar: Annotated[list[Path] | None, Parameter(metavar="FILE")] = None,
    env: Pairs = None,
    secret: Annotated[list[str] | None, Parameter(metavar="VARIABLE")] = None,
    connection: Annotated[str | None, Parameter(metavar="NAME")] = None,
    driver: Annotated[str | None, Parameter(metavar="NAME")] = None,
    dialect: Annotated[str | None, Parameter(metavar="NAME")] = None,
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Give a name to an engine with what a request may not carry. The name then works wherever a platform does.

    Parameters
    ----------
    name
        Letters, digits and dashes.
    base
        The platform to start from, as NAME[@VERSION][:KEY=VALUE,...].
    set
        Any setting, by the engine's own name for it; may be repeated.
    sql
        Start-up SQL, which runs in every session as it opens; may be repeated.
    sql_file
        The same from a file. It runs first.
    jar
        A jar for Spark's class path; may be repeated.
    env
        An environment variable for the engine's process; may be repeated.
    secret
        Copy this variable from your environment to the engine's, and never show its value; may be repeated.
    connection
        Run on your own server, by the name given to `connection add`.
    driver
        For adbc: the driver's package or name, or the path of its library or manifest.
    dialect
        For adbc: sqlglot's name for the database's SQL, such as postgres or duckdb.
    """
    from ...operations import platform_add as registering

    PLATFORMS.check_new(name := name.strip().lower(), replace=replace)
    registration = registering.registration_from(
        base,
        settings=settings(set),
        sql=[*([_text_of(sql_file, registering.LONGEST_SQL)] if sql_file else []), *(sql or ())],
        python=interpreter(python),
        jars=jar or (),
        environment=settings(env, "env"),
        secrets={variable: _from_environment(variable) for variable in secret or ()},
        connection=connection,
        driver=driver,
        dialect=dialect,
    )
    version = registering.try_on_engine(registration)
    registered_platforms.write(name, registration)

    def for_people(added: dict[str, Any]) -> None:
        _print(added)
        tried = f"It starts, and reports version {version}." if version else "It has not been started yet."
        console().print(f"\n{tried} Run it with: benchgate run --platform {name}", soft_wrap=True)
        console().print("To offer it in the Prefect form, start `benchgate serve` again.")

    emit({"name": name, **registration.recorded()}, as_json, for_people)


@platform.command(name="list")
def list_registered(*, as_json: Json = False) -> None:
    """List the registered platforms, without their secrets."""
    found = [{"name": name, **registered_platforms.read(name).recorded()} for name in PLATFORMS.names()]

    def for_people(_: object) -> None:
        for number, each in enumerate(found):
            console().print(end="\n" * bool(number))
            _print(each)
        if not found:
            print("No platform is registered.")

    emit({"platforms": found}, as_json, for_people)


@platform.command
def remove(name: str, /, *, as_json: Json = False) -> None:
    """Forget a name. Its results stay."""
    PLATFORMS.remove(name := name.strip().lower())
    emit({"removed": name}, as_json, "Removed.")


def _print(recorded: dict[str, Any]) -> None:
    from ....contracts.evidence import RegisteredInfo

    fields = RegisteredInfo(**{key: value for key, value in recorded.items() if key != "name"}).fields()
    print_fields([("platform", recorded["name"]), *fields.items()])


def _text_of(file: Path, longest: int) -> str:
    from ....storage.text import read_text

    return read_text(file, 4 * longest, "sql", "Name a file of SQL statements.")  # a character has up to 4 bytes


def _from_environment(variable: str) -> str:
    if not (value := os.environ.get(variable)):  # the message leaves out what may be the secret itself
        action = "Export the variable, and give only its name, like --secret MY_TOKEN."
        raise invalid("secret", "--secret names a variable that is not set.", action)
    return value
