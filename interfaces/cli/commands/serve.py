"""The servers: `serve`, `deploy`, `server status`, `server stop` and `mcp`."""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from uuid import UUID

from cyclopts import App, Parameter, validators

from ....contracts.errors import ClientError, invalid
from ....deployments import server as local
from ....storage.home import home
from ....storage.names.root import set_root
from ..terminal import Json, console, emit, print_fields

if TYPE_CHECKING:
    from ....deployments.schedule import Suite

server = App(name="server", help="See or stop the local Prefect server.")


def serve(
    *,
    name: str = "benchgate",
    schedule: Path | None = None,
    dashboard: Path | None = None,
    dashboard_url: str | None = None,
    as_json: Json = False,
) -> None:
    """Start the Prefect UI and API, or join the configured one, and run what is triggered there.

    Parameters
    ----------
    name
        Of the deployments. Give each machine its own when several share one Prefect.
    schedule
        A TOML file of suites to watch, with their cron times. Default: schedule.toml in benchgate's home, if it exists.
    dashboard
        The folder in which to keep a dashboard up to date. Default: dashboard in benchgate's home.
    dashboard_url
        Where your own web server publishes that folder, for flow runs to link to. Default: serve it on 127.0.0.1.
    """
    from ....deployments.api import prefect_api
    from ....deployments.dashboard import kept_dashboard
    from ....results.stored import Stored
    from ....runtime.jobs.journal import log_file

    def announce(ids: dict[str, UUID]) -> None:
        emit({**_directions(own, ids), "dashboard": site}, as_json, _print_directions)
        console(stderr=True).print("Waiting for runs. Ctrl-C stops.")

    def tell(result: Stored) -> None:
        outcome = f"{result.status} ({result.error.code if result.error else result.finding})"
        console(stderr=True).print(f"Run {result.run.id}: {result.title}: {outcome}. {result.label or ''}".strip())

    _check_name("name", name)
    suites = _suites(schedule)
    with kept_dashboard(dashboard and dashboard.expanduser(), dashboard_url) as site:
        console(stderr=True).print("Starting Prefect ...")
        with prefect_api(log_file("serve")) as own:
            from ....deployments import runner

            runner.serve(name, announce, tell, suites)


def deploy(*, pool: str, schedule: Path | None = None, as_json: Json = False) -> None:
    """Register the deployments on a work pool, for a worker on one benchmark machine to run.

    Parameters
    ----------
    pool
        Created if need be, as a process pool that takes no job variables.
    schedule
        As for `serve`.
    """
    from ....deployments.api import prefect_api

    _check_name("pool", pool)
    suites = _suites(schedule)
    with prefect_api() as own:
        from ....deployments import work_pools

        directions = _directions(own, work_pools.deploy(pool, suites))
    worker = f"DO_NOT_TRACK=1 {shlex.quote(sys.executable)} -P -m prefect worker start --pool {pool} --limit 1"
    emit({**directions, "worker": worker}, as_json, _print_directions)


def _suites(schedule: Path | None) -> "list[Suite]":
    from ....deployments.api import keep_prefect_home_untouched
    from ....deployments.schedule import read_suites

    file = schedule.expanduser() if schedule else home() / "schedule.toml"
    keep_prefect_home_untouched()  # Prefect is asked whether it understands the cron times
    return read_suites(file) if schedule or file.exists() else []


def _check_name(field: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        raise invalid(field, f"{name[:80]!r} cannot be used as a name.", "Use up to 60 letters, digits and dashes.")


def _directions(own: local.Server | None, ids: dict[str, UUID]) -> dict[str, Any]:
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    url, api_url = (
        re.sub(r"//[^/]*@", "//", str(each)) for each in (own.url if own else settings.ui_url, settings.api.url)
    )
    return {"url": url, "api_url": api_url, "password_file": own and local.password_file(), "deployments": ids}


def _print_directions(directions: dict[str, Any]) -> None:
    password = directions["password_file"]
    sign_in = f"with what this prints: echo benchgate:$(cat {shlex.quote(str(password))})"
    fields = [
        ("UI", directions["url"]),
        ("API", directions["api_url"]),
        ("sign in", sign_in if password else "as you usually do on this Prefect"),
        *([("dashboard", directions["dashboard"])] if directions.get("dashboard") else []),
        *(("deployment", name) for name in directions["deployments"]),
        *([("on the machine", directions["worker"])] if "worker" in directions else []),
    ]
    for label, text in fields:
        console().print(f"{label:<16}{text}", soft_wrap=True)


@server.command
def status(*, as_json: Json = False) -> None:
    """Say whether the local Prefect server runs, where, and how to sign in."""
    if not (found := local.running()):
        emit({"running": False}, as_json, "The local Prefect server is not running. A run starts it.")
        return
    password = local.password_file()
    answer = {"running": True, "url": found.url, "api_url": found.api_url, "pid": found.pid, "password_file": password}
    sign_in = f"benchgate:PASSWORD, with the password in {password}"
    fields = [("running", f"{found.url} (process {found.pid})"), ("sign in", sign_in)]
    emit(answer, as_json, lambda _: print_fields(fields))


@server.command
def stop(*, force: bool = False, as_json: Json = False) -> None:
    """Stop the local Prefect server and the warm process. They also stop after ten idle minutes.

    Parameters
    ----------
    force
        Stop it even though a run or `serve` is using it. They then start a new one.
    """
    if not force and local.is_in_use():
        cause = "A run or `benchgate serve` is under way."
        raise ClientError("SERVER_IN_USE", "The server is in use.", cause, "End that first, or pass --force.")
    stopped = local.stop()
    emit({"stopped": stopped}, as_json, "Stopped." if stopped else "It was not running.")


def mcp(
    *,
    root: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    http: bool = False,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 8765,
) -> None:
    """Serve agents over the Model Context Protocol, on standard input and output.

    Parameters
    ----------
    root
        Let the agent name any folder under this one as a workload, or as data to check.
    http
        Serve streamable HTTP on 127.0.0.1 instead, behind a token.
    port
        For --http. 0 takes any free port.
    """
    set_root(root)
    from ...mcp import transports

    if http:
        transports.serve_http(port)
    else:
        transports.serve_stdio()


def skill(*, out: Annotated[Path, Parameter(metavar="DIR")] = Path(".agents/skills"), as_json: Json = False) -> None:
    """Write an Agent Skills folder that tells a coding agent when and how to use benchgate.

    Parameters
    ----------
    out
        Where your agent looks for skills, such as .claude/skills. The file is DIR/benchgate/SKILL.md.
    """
    from ...operations.skill import write_skill

    file = write_skill(out)
    emit({"file": file}, as_json, f"Wrote {file}\nFor an agent that reads only AGENTS.md, paste its text there.")
