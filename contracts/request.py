"""What a caller may choose about a run.

A field is declared only here. Its option on the command line, its place in the Prefect form, its argument over MCP and
its part of the command that repeats a run are all made from it, and its description is the help in each.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from .errors import ClientError, invalid, unknown
from .storage import StorageFormat
from .workload import Folder

Phase = Literal["generate", "load", "power", "throughput"]
PHASES: tuple[Phase, ...] = get_args(Phase)


def _as_levels(given: Any, as_numbers: Callable[[Any], list[int]]) -> list[int]:
    levels = given.replace(",", " ").split() if isinstance(given, str) else [given] if type(given) is int else given
    return sorted(set(as_numbers([] if levels is None else levels)))


class Metavar(str):
    """What stands for a field's value in `--help`, where the usual word for its type will not do."""


PLATFORM_FORM = "NAME[@VERSION][:KEY=VALUE,...], like duckdb@1.5.6:threads=1 or postgresql:connection=mine."
RELEASE = r"^[0-9]{1,4}(\.[0-9]{1,4}){1,3}((a|b|rc|\.dev|\.post)[0-9]{1,12})?$"
IN_PLATFORM_NAME = ("connection", "data", "price_per_hour", "storage", "variant")  # fields, beside its settings
OPTION_NAMES = {"scale_factor": "scale", "settings": "set"}

BenchmarkName = Annotated[str, Field(description="The name of a benchmark or a registered workload.")]
PlatformName = Annotated[
    str,
    Field(description="The engine under test, as NAME[@VERSION][:KEY=VALUE,...]. A version is downloaded once."),
]
Scale = Annotated[
    float,
    Metavar("S"),
    Field(ge=0.001, le=10_000, description="0.001 to 10000, whole above 1. About 1 GB of data per unit."),
]
# The upper bound leaves room to add each stream's number without reaching the generator's modulus.
Seed = Annotated[int, Field(ge=1, le=2_000_000_000)]
QueryName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,69}$")]
Phases = Annotated[
    list[Phase],
    Field(max_length=4, description="Of generate, load, power and throughput, with those before. Default: all."),
]
Queries = Annotated[
    list[QueryName], Field(max_length=200, description="Such as 1,6 or 1-5. A subset makes a trial. Default: all.")
]
Skip = Annotated[list[QueryName], Field(max_length=200, description="Queries to leave out.")]
Label = Annotated[
    str | None, Metavar("TEXT"), Field(max_length=100, description="Your note on the run, such as a branch.")
]
Iterations = Annotated[int, Field(ge=1, le=100, description="1 to 100. Fewer than 3 makes a trial.")]
Warmup = Annotated[int, Field(ge=0, le=10, description="0 to 10 untimed passes before the first iteration.")]
Streams = Annotated[
    int | None, Field(ge=1, le=64, description="Up to 64, at once, in the throughput test. Default: the least allowed.")
]
RunSeed = Annotated[Seed | None, Field(description="Decides the query parameters. Default: from the clock.")]
Timeout = Annotated[
    float | None,
    Metavar("S"),
    Field(gt=0, le=604_800, description="Seconds per query. Default: 600 (TPC-DS 1800), more above scale 10."),
]
ColdTest = Annotated[
    bool, Field(description="Also time each query after a restart, with the engine's files out of the page cache.")
]
Concurrency = Annotated[
    list[Annotated[int, Field(ge=1, le=64)]],
    Field(max_length=8, description="Also measure queries a second, p50 and p95 with so many clients, such as 1,2,4."),
    WrapValidator(_as_levels),
]
Price = Annotated[
    float | None,
    Field(gt=0, le=1_000_000, description="What the machine costs, in any currency. Gives the cost of the queries."),
]
SettingValue = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.,-]{0,199}$")]
Settings = Annotated[
    dict[str, SettingValue],
    Field(max_length=20, description="Engine settings, such as threads=2. The list of platforms shows those allowed."),
]
PlatformVersion = Annotated[
    str | None,
    Field(pattern=RELEASE, description="Another release of an embedded engine, such as 1.5.6. It is downloaded once."),
]
ConnectionName = Annotated[
    str | None,
    Field(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$", description="Your own server, by the name given to `connection add`."),
]
DataConnection = Annotated[ConnectionName, Field(description="An S3 connection, to keep the data and read it there.")]
DaskConnection = Annotated[ConnectionName, Field(description="A Dask connection, to generate and verify the data.")]
StorageChoice = Annotated[
    StorageFormat,
    Metavar("FORMAT"),
    Field(description="With parquet, delta or iceberg, the engine queries the tables where they lie."),
]
VariantName = Annotated[
    str | None,
    Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,39}$", description="A change to a workload: a folder in its variants/."),
]
AuditorName = Annotated[
    str | None,
    Field(max_length=400, description="The platform that checks answers, such as spark. Default: a built-in engine."),
]
RunId = Annotated[str, Field(pattern=r"^[0-9A-Za-z]{1,40}$")]


class Request(BaseModel):
    """Base of every request: unknown fields are refused, and names are read whatever their case.

    Whether a benchmark or a platform of that name exists is for `runtime.request_parsing.parse` to say.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("benchmark", mode="wrap", check_fields=False)
    @classmethod
    def _name_or_folder(cls, given: Any, as_text: Callable[[Any], str]) -> str:
        if isinstance(given, Folder):
            return given
        return Folder(os.path.abspath(given)) if isinstance(given, os.PathLike) else as_text(given)  # noqa: PTH100

    @field_validator("auditor", check_fields=False)
    @classmethod
    def _named_auditor(cls, given: str | None) -> str | None:
        refuse_url(given or "", "VALIDATION_INVALID_AUDITOR")
        return (given or "").strip() or None

    @field_validator("scale_factor", check_fields=False)
    @classmethod
    def _whole_above_one(cls, scale: float | None) -> float | None:
        if scale and scale > 1 and not scale.is_integer():
            message = f"Scale {scale:g} is above 1 and not a whole number."
            raise invalid("scale", message, f"Use {int(scale)} or {int(scale) + 1}.")
        return scale

    @field_validator("connection", "data", "dask", "variant", mode="before", check_fields=False)
    @classmethod
    def _folded(cls, name: Any) -> Any:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("storage", mode="before", check_fields=False)
    @classmethod
    def _native_unless_named(cls, format: Any) -> Any:
        return format.strip().lower() if isinstance(format, str) else "native" if format is None else format

    @field_validator("settings", mode="before", check_fields=False)
    @classmethod
    def _in_lower_case(cls, given: Any) -> Any:
        return _folded_settings(given)

    @field_validator("label", check_fields=False)
    @classmethod
    def _one_line(cls, label: str | None) -> str | None:
        if label and not label.strip().isprintable():
            raise invalid("label", "The label has a line break or a control character.", "Give one line of text.")
        return (label or "").strip() or None

    @field_validator("phases", "queries", "skip", mode="before", check_fields=False)
    @classmethod
    def _as_list(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None:
            return []
        items = [given] if isinstance(given, str) or type(given) is int else given
        if not isinstance(items, list | tuple):
            return items
        names = [
            name for each in items for name in re.sub(r"\s*-\s*", "-", str(each)).lower().replace(",", " ").split()
        ]
        if isinstance(given, str) and not names:
            raise invalid(str(info.field_name), f"The list of {info.field_name} is blank.", "Omit it to run them all.")
        for name in names if info.field_name == "phases" else ():
            if name not in PHASES:
                raise unknown("phase", name, PHASES)
        return [name.upper() if re.fullmatch(r"q[\d.]+(-q[\d.]+)?", name) else name for name in names]

    @model_validator(mode="before")
    @classmethod
    def _platform_in_parts(cls, given: Any) -> Any:
        """A request without a field for one of the parts, such as the settings, has no use for it."""
        if "platform" not in cls.model_fields or not isinstance(given, Mapping):
            return given
        if not isinstance(given.get("platform"), str):
            return given
        name, parts = split_platform(given["platform"])
        merged = {**given, "platform": name}
        for field in parts.keys() & cls.model_fields.keys():
            merged[field] = _given_once(field, parts[field], given.get(field))
        return merged

    @field_validator("*", mode="before")
    @classmethod
    def _no_booleans_for_numbers(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise PydanticCustomError("boolean", "It cannot be true or false")
        return given


class RunRequest(Request):
    """What to measure. The method is not a choice."""

    benchmark: BenchmarkName = "tpch"
    platform: PlatformName = "duckdb"
    scale_factor: Scale = 1.0
    phases: Phases = []
    queries: Queries = []
    skip: Skip = []
    iterations: Iterations = 3
    warmup: Warmup = 1
    streams: Streams = None
    cold: ColdTest = False
    concurrency: Concurrency = []
    price_per_hour: Price = None
    seed: RunSeed = None
    settings: Settings = {}
    platform_version: PlatformVersion = None
    connection: ConnectionName = None
    storage: StorageChoice = "native"
    variant: VariantName = None
    data: DataConnection = None
    dask: DaskConnection = None
    auditor: AuditorName = None
    timeout: Timeout = None
    label: Label = None
    keep_going: bool = Field(
        default=False,
        description="Time the queries that pass, and list the others. Any failure makes a trial, with exit code 1.",
    )


class QueryRequest(Request):
    benchmark: BenchmarkName = "tpch"
    query: str = Field(max_length=70, description="Such as Q6.")
    scale_factor: Scale = 1.0
    seed: Seed | None = Field(default=None, description="Decides the parameters. Default: those of qualification.")
    platform: PlatformName = Field(default="duckdb", description="Whose dialect to use.")
    variant: VariantName = None


class DataRequest(Request):
    benchmark: BenchmarkName = "tpch"
    scale_factor: Scale = 1.0


class OneRun(Request):
    run_id: RunId = Field(description="An id, a unique prefix, or latest.")


class ResumeRequest(OneRun):
    """All else comes from the run itself, so nothing about it can be changed."""


class ProfileRequest(OneRun):
    """Where the time of one query goes, with a stored run's data, parameters and build."""

    query: str = Field(max_length=70, description="Such as Q6.")


def as_phrases(given: Any) -> Any:
    """A list whose items may have spaces in them, so text is split only at commas and line breaks."""
    return (
        [each.strip() for each in re.split(r"[,\n]", given) if each.strip()] if isinstance(given, str) else given or []
    )


def option_name(field: str) -> str:
    return f"--{OPTION_NAMES.get(field, field).replace('_', '-')}"


def refuse_url(platform: str, code: str) -> None:
    """The message leaves the URL out, as it may hold a password."""
    if "://" in platform:
        cause, action = "A request carries only names.", "Store it with `benchgate connection add`."
        raise ClientError(code, "A platform cannot be a URL.", cause, action, field="platform")


def split_platform(text: str) -> tuple[str, dict[str, Any]]:
    """The name in `NAME[@VERSION][:KEY=VALUE,...]`, and the fields of a request that the rest stands for."""
    refuse_url(text, "VALIDATION_UNKNOWN_PLATFORM")
    platform, _, listed = text.partition(":")
    name, at_sign, version = platform.partition("@")
    settings = _folded_settings(listed)
    parts = {**{field: settings.pop(field, None) for field in IN_PLATFORM_NAME}, "settings": settings}
    named = {"platform_version": version.strip()} if at_sign else {}
    return name.strip(), named | {field: part for field, part in parts.items() if part not in (None, {})}


def _folded_settings(given: Any) -> Any:
    """From a mapping, from `KEY=VALUE,...`, where a value may itself have commas, or from JSON text."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise invalid(
                "settings", "The settings are not valid JSON.", 'Write {"threads": 1} or threads=1.'
            ) from None
    if isinstance(given, str):
        pairs = [pair.partition("=") for pair in re.split(r"[,\s]+(?=[^,\s=]+\s*=)", given) if pair.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise invalid("settings", "A setting has no value.", f"Write {PLATFORM_FORM}")
        given = {name: value for name, _, value in pairs}
    if not isinstance(given, Mapping):
        return {} if given is None else given
    return {str(name).strip().lower(): "".join(str(value).lower().split()) for name, value in given.items()}


def _given_once(field: str, in_platform: Any, apart: Any) -> Any:
    """Settings from both places add up. Nothing may have two values."""
    if field != "settings":
        twice, merged = [field] * (apart is not None and str(apart).strip().lower() != in_platform.lower()), in_platform
    elif isinstance(apart := _folded_settings(apart), dict):
        twice, merged = (
            [name for name in apart if in_platform.get(name, apart[name]) != apart[name]],
            apart | in_platform,
        )
    else:
        return apart
    if twice:
        raise invalid(
            field, f"{twice[0][:40]} has one value in the platform's name and another beside it.", "Give it once."
        )
    return merged
