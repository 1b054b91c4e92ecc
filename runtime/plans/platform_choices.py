"""Check what a request chooses about a platform."""

from ...contracts.errors import invalid, unknown
from ...contracts.request import RunRequest
from ...platforms.engine import Engine
from ...storage.names import plugins
from .releases import lacked_by_release
from .storage import check_storage


def check_platform_choices(request: RunRequest, engine: type[Engine]) -> None:
    """Its version, connection, storage and settings."""
    check_storage(request, engine)
    _check_source(request, engine)
    lacked_by_release(request, engine)
    _check_settings(request, engine)


def find_engine(name: str) -> type[Engine]:
    return plugins.load("platform", name)


def _check_source(request: RunRequest, engine: type[Engine]) -> None:
    if request.connection and not engine.schemes:
        message = f"{request.platform} is embedded, and cannot use a connection."
        raise invalid("connection", message, "Name the platform that the connection is for.")
    if request.platform_version and (request.connection or not engine.versioned):
        message = f"The version of {'a server' if request.connection else request.platform} cannot be chosen."
        raise invalid("platform_version", message, "Leave the version out.")


def _check_settings(request: RunRequest, engine: type[Engine]) -> None:
    for name, value in request.settings.items():
        if name not in engine.options:
            error = unknown("setting", name, engine.options)
            error.action += " For any other, see `benchgate platform add --help`." * engine.any_setting
            raise error
        if not engine.options[name].accepts(value):
            raise invalid("settings", f"{name} cannot have that value.", f"Give {engine.options[name].expects}.")
