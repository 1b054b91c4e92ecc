"""Whether a platform can query tables where they lie, in the format that a request names."""

from importlib.util import find_spec

from ...contracts.errors import ClientError, PlatformError, install_command
from ...contracts.request import RunRequest
from ...contracts.storage import LIBRARIES, StorageFormat
from ...platforms.engine import Engine
from ...storage.names import plugins


def check_storage(request: RunRequest, engine: type[Engine]) -> None:
    if (format := request.storage) == "native":
        return
    if format not in engine.reads_in_place:
        engines, _ = plugins.working("platform", lambda name: plugins.load("platform", name))
        readers = [name for name, each in engines.items() if format in each.reads_in_place]
        own = ", ".join(("native", *engine.reads_in_place))
        raise _unsupported(
            f"{request.platform} cannot read {format} tables in place. These platforms can: {', '.join(readers)}.",
            f"Its storage can be: {own}. {engine.why_not_in_place}".strip(),
            f"Use --platform {readers[0]} --storage {format}, or --platform {request.platform} --storage "
            f"{own.rpartition(' ')[2]}.",
            platforms=readers,
            valid=["native", *engine.reads_in_place],
        )
    if request.data and not _reads_on_s3(engine, format):
        engines, _ = plugins.working("platform", lambda name: plugins.load("platform", name))
        readers = [name for name, each in engines.items() if _reads_on_s3(each, format)]
        raise _unsupported(
            f"{request.platform} cannot read {format} in place on S3. These platforms can: {', '.join(readers)}.",
            "It has no S3 client for that format. With native storage, every platform can use data on S3.",
            f"Use --platform {readers[0]}, or leave out --storage or --data.",
            platforms=readers,
        )
    if request.connection and not (engine.server_shares_home or request.data):
        raise _unsupported(
            f"The server of the connection {request.connection} cannot read {format} tables on this machine's disk.",
            "Tables that are read in place lie in benchgate's home.",
            "Keep them on S3 with --data CONNECTION, or leave out --storage or the connection.",
        )
    if request.platform_version and format in engine.reads_through_library:
        raise _unsupported(
            f"{request.platform}@{request.platform_version} cannot read {format} tables in place.",
            f"It would need a release of {LIBRARIES[format]} that fits it, and its environment has none.",
            "Use --storage parquet. Or install both in an environment of your own, and name that with --python.",
        )


def check_library_installed(format: StorageFormat) -> None:
    if format in LIBRARIES and not find_spec(library := LIBRARIES[format]):
        raise PlatformError(
            "TABLE_FORMAT_NOT_INSTALLED",
            f"Writing {format} tables needs the Python package {library}.",
            "It is not installed in benchgate's environment.",
            f"Run: {install_command(*LIBRARIES.values(), extra='lakehouse')}",
        )


def _reads_on_s3(engine: type[Engine], format: StorageFormat) -> bool:
    return engine.reads_object_store and format in engine.reads_in_place and format not in engine.only_on_disk


def _unsupported(message: str, cause: str, action: str, **details: object) -> ClientError:
    return ClientError("VALIDATION_UNSUPPORTED_STORAGE", message, cause, action, field="storage", **details)
