"""Check what `platform add` was given, and try it on the engine before it is stored."""

import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlglot import TokenType, tokenize
from sqlglot.errors import SqlglotError

from ...contracts.errors import invalid
from ...contracts.request import RunRequest
from ...platforms.engine import Engine, Setup
from ...platforms.worker import Worker
from ...runtime.hosting import python_for
from ...runtime.jobs.journal import log_file
from ...runtime.plans.benchmark import check_platform_choices, find_engine
from ...runtime.request_parsing import parse
from ...storage.names import plugins, registered_platforms
from ...storage.names.registered_platforms import Registration
from ...workloads.settings import known_dialect

LONGEST_SQL, MOST_STATEMENTS = 100_000, 100
START_SECONDS = 120


def registration_from(
    platform: str,
    *,
    settings: Mapping[str, str],
    sql: Sequence[str],
    python: str | None,
    jars: Sequence[Path],
    environment: Mapping[str, str],
    secrets: Mapping[str, str],
    connection: str | None,
    driver: str | None = None,
    dialect: str | None = None,
) -> Registration:
    """If `platform` is itself registered, the new one starts as a copy of it."""
    name = parse(RunRequest, {"platform": platform}).platform
    earlier, engine = plugins.registration(name) or Registration(name), find_engine(name)
    listed = {key: value for key, value in settings.items() if key.lower() in engine.options}
    asked = parse(RunRequest, {"platform": platform, "settings": listed, "connection": connection})
    dialect = known_dialect(dialect) if dialect else earlier.dialect
    statements = (each for text in sql for each in _statements(text, dialect or engine.dialect))
    registration = replace(
        earlier,
        format=registered_platforms.FORMAT,
        driver=_driver(driver) if driver else earlier.driver,
        dialect=dialect,
        version=asked.platform_version or (None if python else earlier.version),
        connection=asked.connection or earlier.connection,
        settings=earlier.settings | asked.settings,
        native_settings=earlier.native_settings | {key: settings[key] for key in settings if key not in listed},
        startup_sql=[*earlier.startup_sql, *statements],
        python=python or (None if asked.platform_version else earlier.python),
        jars=list(dict.fromkeys([*earlier.jars, *(str(jar.expanduser().absolute()) for jar in jars)])),
        environment=earlier.environment | dict(environment),
        secret_environment=earlier.secret_environment | dict(secrets),
    )
    _check(registration, engine)
    return registration


def try_on_engine(registration: Registration) -> str | None:
    """Returns the engine's version. None if trying would take a download or a server, which is left to a run."""
    if registration.version or registration.connection:
        return None
    target = plugins.target(registration.base, registration)
    python = python_for(pkgutil.resolve_name(target), None, registration, None, lambda _: None)
    with TemporaryDirectory() as scratch:
        setup = Setup(Path(scratch), registration.settings, **registration.for_setup())
        with Worker(target, setup, log_file("benchgate"), START_SECONDS, python) as worker:
            worker.run_startup_sql()
            return worker.info.version


def _check(registration: Registration, engine: type[Engine]) -> None:
    base = registration.base
    chosen = {"platform_version": registration.version, "connection": registration.connection}
    check_platform_choices(parse(RunRequest, {"platform": base, "settings": registration.settings, **chosen}), engine)
    if registration.python and registration.version:
        raise invalid("python", "Both a version and another Python are named.", "Choose one of them.")
    if registration.native_settings and not engine.any_setting:
        action = f"Choose from: {', '.join(engine.options) or '(there are none)'}. Or use --env or --sql."
        raise invalid("settings", f"{base} has no setting {next(iter(registration.native_settings))[:80]}.", action)
    if not all(re.fullmatch(r"[A-Za-z_][\w.-]{0,199}", name, re.ASCII) for name in registration.native_settings):
        raise invalid("settings", "A setting's name is not made of letters, digits and dots.", "Write --set KEY=VALUE.")
    variables = [*registration.environment, *registration.secret_environment]
    if not all(re.fullmatch(r"[A-Za-z_]\w{0,199}", name, re.ASCII) for name in variables):
        raise invalid("environment", "A variable's name is not made of letters and digits.", "Write --env KEY=VALUE.")
    if registration.startup_sql and not engine.speaks_sql:
        raise invalid("sql", f"{base} runs no SQL.", "Leave --sql out.")
    if len(registration.startup_sql) > MOST_STATEMENTS:
        raise invalid("sql", f"The start-up SQL has more than {MOST_STATEMENTS} statements.", "Shorten it.")
    _check_driver(registration, engine)
    if registration.jars and not engine.takes_jars:
        raise invalid("jar", f"{base} takes no jars.", "Leave --jar out.")
    for jar in registration.jars:
        if not Path(jar).is_file() or re.search("[,:]", jar):
            raise invalid("jar", f"{jar} is not a file, or has a comma or a colon.", "Give the path of a .jar file.")


def _check_driver(registration: Registration, engine: type[Engine]) -> None:
    for option, value in {"driver": registration.driver, "dialect": registration.dialect}.items():
        if engine.takes_driver and not value:
            action = "Name both, as in: --driver adbc_driver_postgresql --dialect postgres"
            raise invalid(option, f"{registration.base} needs --{option}.", action)
        if value and not engine.takes_driver:
            raise invalid(
                option, f"{registration.base} takes no {option}.", f"Leave --{option} out, or use --from adbc."
            )
    if registration.driver and (place := {"driver", "path", "profile", "uri"} & registration.native_settings.keys()):
        message = f"{min(place)} says where the database is, which a setting may not."
        raise invalid("settings", message, "Use --driver, and store the URL with `benchgate connection add`.")


def _driver(given: str) -> str:
    """A name as it is. A path is made absolute, since the engine runs in another folder."""
    if re.fullmatch(r"[\w-]{1,100}", given, re.ASCII):
        return given
    if not (path := Path(given).expanduser().absolute()).is_file():
        action = "Name a package such as adbc_driver_postgresql, or give the path of a driver's library or manifest."
        raise invalid("driver", "--driver is neither a driver's name nor a file.", action)
    return str(path)


def _statements(text: str, dialect: str) -> Iterator[str]:
    """Each without the comments before it."""
    if len(text) > LONGEST_SQL:
        raise invalid("sql", f"The start-up SQL is longer than {LONGEST_SQL:,} characters.", "Shorten it.")
    try:
        tokens = tokenize(f"{text}\n;", dialect or None)
    except SqlglotError:
        raise invalid("sql", "The start-up SQL has a quote or a comment that is not closed.", "Close it.") from None
    start = None
    for token in tokens:
        if token.token_type != TokenType.SEMICOLON:
            start = token.start if start is None else start
        elif start is not None:
            yield text[start : token.start].strip()
            start = None
