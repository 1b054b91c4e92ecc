"""What a plan takes from a registered platform."""

import os

from ...contracts.errors import PlatformError, invalid
from ...contracts.request import RunRequest
from ...storage.names.registered_platforms import Registration


def with_registered_source(request: RunRequest, registration: Registration) -> RunRequest:
    """The request with the registered version and connection, which it may repeat but not change."""
    fixed = {"platform_version": registration.version, "connection": registration.connection}
    for field, value in fixed.items():
        if value and getattr(request, field) not in (None, value):
            message = f"{request.platform} is registered with the {field.removeprefix('platform_')} {value}."
            raise invalid(field, message, "Leave it out here, or register the platform without it.")
    return request.model_copy(update={field: value for field, value in fixed.items() if value})


def check_files_exist(platform: str, registration: Registration) -> None:
    for path in filter(None, (registration.python, *registration.jars)):
        if not os.path.isfile(path):  # noqa: PTH113
            raise PlatformError(
                "PLATFORM_NOT_INSTALLED",
                f"{platform} needs {path}, which does not exist.",
                "It has been moved or deleted since the platform was registered.",
                f"Build it again, or run: benchgate platform add {platform} --replace --from {registration.base} ...",
            )
