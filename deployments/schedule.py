"""Read the TOML file that lists the suites to watch. Loads no heavy library."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from ..contracts.contests import WatchRequest
from ..contracts.errors import BenchgateError, invalid, unknown
from ..contracts.request import OPTION_NAMES, RunRequest
from ..runtime.plans.benchmark import make_plan
from ..runtime.plans.comparison import plan_watch
from ..storage.toml_files import read_toml

MOST_SUITES, LONGEST_CRON = 100, 500
OWN_KEYS = ("name", "cron", "timezone", "confirm")
ALIASES = {option: field for field, option in OPTION_NAMES.items()}  # as on the command line
EXAMPLE = 'A suite is a line [[suite]], then name = "nightly" and cron = "0 2 * * *" on lines of their own.'


@dataclass(frozen=True)
class Suite:
    name: str
    cron: str
    timezone: str
    request: WatchRequest


def read_suites(path: Path) -> list[Suite]:
    document = _lower_keys(read_toml(path, "schedule", EXAMPLE))
    listed = document.pop("suite", None) or document.pop("suites", None) or []
    tables = [listed] if isinstance(listed, dict) else listed
    if document or not tables or not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        stray = f"has {next(iter(document))[:40]!r} outside any suite" if document else "lists no suite"
        raise invalid("schedule", f"{path} {stray}.", EXAMPLE)
    if len(tables) > MOST_SUITES:
        raise invalid("schedule", f"{path} lists more than {MOST_SUITES} suites.", "Spread them over more machines.")
    suites: dict[str, Suite] = {}
    for number, table in enumerate(tables, 1):
        try:
            suite = _suite(_lower_keys(table))
            if suites.setdefault(suite.name.lower(), suite) is not suite:
                raise invalid("schedule", f"The name {suite.name} is taken.", "Give each suite its own.")
        except BenchgateError as error:
            error.message = f"{path}, suite {number}: {error.message}"
            raise
    return list(suites.values())


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {ALIASES.get(name.lower(), name.lower()): value for name, value in table.items()}
    if len(lowered) < len(table):
        raise invalid("schedule", "A key is given twice, in two spellings.", "Keep one.")
    return lowered


def _suite(table: dict[str, Any]) -> Suite:
    for key in table.keys() - {*OWN_KEYS, *RunRequest.model_fields}:
        raise unknown("argument", key, [*OWN_KEYS, *RunRequest.model_fields])
    name, cron, zone = (str(table.pop(key, "")).strip() for key in ("name", "cron", "timezone"))
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        raise invalid("schedule", "It needs a name of up to 60 letters, digits and dashes.", EXAMPLE)
    confirm = table.pop("confirm", True)
    plan = make_plan(table)
    request = plan_watch({"run": plan.request, "confirm": confirm})
    plan.check_runnable()
    return Suite(name, _checked_cron(cron), _checked_zone(zone or "UTC"), request)


def _checked_zone(name: str) -> str:
    if not (zone := next((each for each in available_timezones() if each.lower() == name.lower()), None)):
        raise invalid("schedule", f"{name[:60]!r} is not a time zone.", "Use a name such as UTC or Europe/Berlin.")
    return zone


def _checked_cron(cron: str) -> str:
    action = 'Give minute, hour, day, month and weekday, such as cron = "0 2 * * *" for 02:00 every day.'
    if not 0 < len(cron := " ".join(cron.split())) <= LONGEST_CRON:
        message = f"Its cron time has more than {LONGEST_CRON} characters." if cron else "It has no cron time."
        raise invalid("schedule", message, action)
    from prefect.server.schemas.schedules import CronSchedule

    try:
        schedule = CronSchedule(cron=cron, timezone="UTC")
    except ValueError:
        raise invalid("schedule", f"{cron[:60]!r} is not a cron time.", action) from None
    with suppress(ValueError):  # Prefect takes 30 February, and its scheduler then fails on it
        if asyncio.run(schedule.get_dates(n=1)):
            return cron
    raise invalid("schedule", f"The cron time {cron[:60]!r} never comes.", f"Name a day that the month has. {action}")
