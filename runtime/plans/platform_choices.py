"""Check what a request asks of a platform: its registration, release, connection, storage, settings and queries."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from ...contracts.errors import BenchgateError, ClientError, PlatformError, invalid, not_installed, unknown
from ...contracts.request import RunRequest
from ...contracts.storage import LIBRARIES, StorageFormat
from ...platforms.engine import Engine
from ...reference.outline import Outline
from ...storage.names import plugins
from ...storage.names.registered_platforms import Registration


def check_platform_choices(request: RunRequest, engine: type[Engine]) -> None:
    _check_storage(request, engine)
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


def with_registered_source(request: RunRequest, registration: Registration) -> RunRequest:
    """The request with the registered version and connection, which it may repeat but not change."""
    fixed = {"platform_version": registration.version, "connection": registration.connection}
    for field, value in fixed.items():
        if value and getattr(request, field) not in (None, value):
            message = f"{request.platform} is registered with the {field.removeprefix('platform_')} {value}."
            raise invalid(field, message, "Leave it out here, or register the platform without it.")
    return request.model_copy(update={field: value for field, value in fixed.items() if value})


def check_available(
    request: RunRequest, engine: type[Engine], registration: Registration | None, python: str | None = None
) -> None:
    """An engine must be installed here, unless a release, a server or the user's own build supplies it."""
    platform, own = request.platform, registration or Registration(request.platform)
    for path in filter(None, (own.python, *own.jars)):
        if not os.path.isfile(path):  # noqa: PTH113
            raise PlatformError(
                "PLATFORM_NOT_INSTALLED",
                f"{platform} needs {path}, which does not exist.",
                "It has been moved or deleted since the platform was registered.",
                f"Build it again, or run: benchgate platform add {platform} --replace --from {own.base} ...",
            )
    if not any((python, request.platform_version, request.connection, own.is_local_build, own.version, own.connection)):
        engine.check_installed()


def lacked_by_release(request: RunRequest, engine: type[Engine]) -> dict[str, str]:
    """Settings and features, each with the first release that has it. Refuses a release or setting that cannot run."""
    release, known = request.platform_version, engine.known_releases()
    if not (release and known):
        return {}
    known.check(request.platform, release)
    lacked = known.missing_from(release)
    if name := next((name for name in request.settings if name in lacked), None):
        message = f"{request.platform}@{release} has no setting {name}, which came with release {lacked[name]}."
        raise invalid("settings", message, "Leave it out, or name a later release.")
    return lacked


def default_settings(request: RunRequest, outline: Outline, engine: type[Engine]) -> dict[str, str]:
    """Those that the benchmark needs, as far as the release has them."""
    lacked = lacked_by_release(request, engine)
    return {name: value for name, value in outline.settings_on(engine).items() if name not in lacked}


def unsupported_queries(request: RunRequest, outline: Outline, engine: type[Engine]) -> dict[str, str]:
    """Those that the platform or its release is known not to run, each with the reason."""
    lacked = lacked_by_release(request, engine)
    by_release = {
        query: f"Releases before {lacked[feature]} lack {feature}."
        for feature, queries in outline.features.items()
        if feature in lacked
        for query in queries
    }
    return {**by_release, **outline.unsupported_on(engine)}


def check_queries(request: RunRequest, outline: Outline, engine: type[Engine], queries: Sequence[str]) -> None:
    outline.check_queries(queries)
    known = unsupported_queries(request, outline, engine)
    unsupported = {query: known[query] for query in queries if query in known}
    if unsupported:
        rest = [query for query in queries if query not in unsupported]
        raise ClientError(
            "VALIDATION_UNSUPPORTED_QUERY",
            f"{request.platform} cannot run these {outline.title} queries: {', '.join(unsupported)}.",
            " ".join(f"{query}: {why}" for query, why in list(unsupported.items())[:5]),
            f"Use another platform, or run the rest as a trial with the queries {','.join(rest) or '(none)'}",
            unsupported=unsupported,
            valid=rest,
        )


def refused_queries(
    request: RunRequest, outline: Outline, engine: type[Engine], queries: Sequence[str]
) -> dict[str, BenchgateError]:
    """The queries that are known to fail before anything runs."""
    refused: dict[str, BenchgateError] = {}
    for query in queries:
        try:
            check_queries(request, outline, engine, [query])
        except ClientError as error:
            error.message = f"{error.message} {error.likely_cause.removeprefix(f'{query}: ')}"
            error.action, refused[query] = "Use another platform, or change the query.", error
    return refused


def _check_storage(request: RunRequest, engine: type[Engine]) -> None:
    if (format := request.storage) == "native":
        return
    if format not in engine.reads_in_place:
        engines, _ = plugins.working("platform", find_engine)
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
        engines, _ = plugins.working("platform", find_engine)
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


def check_extras_installed(request: RunRequest) -> None:
    if (format := request.storage) in LIBRARIES and not find_spec(library := LIBRARIES[format]):
        work = f"Writing {format} tables"
        raise not_installed("TABLE_FORMAT_NOT_INSTALLED", work, library, *LIBRARIES.values(), extra="lakehouse")
    if request.dask and not find_spec("prefect_dask"):
        raise not_installed("DASK_UNAVAILABLE", "--dask", "prefect-dask", "prefect-dask", extra="dask")


def _reads_on_s3(engine: type[Engine], format: StorageFormat) -> bool:
    return engine.reads_object_store and format in engine.reads_in_place and format not in engine.only_on_disk


def _unsupported(message: str, cause: str, action: str, **details: object) -> ClientError:
    return ClientError("VALIDATION_UNSUPPORTED_STORAGE", message, cause, action, field="storage", **details)
