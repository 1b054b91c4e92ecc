"""Refuse a request for Dask that cannot be met."""

from importlib.util import find_spec

from ...contracts.errors import PlatformError, install_command, invalid
from ...contracts.request import RunRequest
from ...reference.outline import Outline


def check_dask_applies(request: RunRequest, outline: Outline) -> None:
    if request.dask and not outline.scaled:
        message = f"Dask generates a benchmark's data, and the data of {outline.name} is files on this machine."
        raise invalid("dask", message, "Leave --dask out.")


def check_dask_installed(request: RunRequest) -> None:
    if request.dask and not find_spec("prefect_dask"):
        raise PlatformError(
            "DASK_UNAVAILABLE",
            "--dask needs the Python package prefect-dask.",
            "It is optional, and was not installed with benchgate.",
            f"Run: {install_command('prefect-dask', extra='dask')}",
        )
