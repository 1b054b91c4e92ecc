"""Read a request: validate its fields, look up its names, and make errors that name the field and the fix."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..contracts.errors import ClientError, invalid, unknown
from ..contracts.workload import Folder
from ..storage.names import plugins, workload_names
from ..storage.names.registered_platforms import PLATFORMS
from ..storage.names.root import root
from ..storage.names.workload_names import WORKLOADS

Model = TypeVar("Model", bound=BaseModel)
Schema = dict[str, Any]

# The fields that must name something on this machine: how to find the name, and how to list all that there are.
NAMES: dict[str, tuple[Callable[[str], str], Callable[[], list[str]]]] = {
    "benchmark": (workload_names.find_name, WORKLOADS.all_names),
    "platform": (lambda name: plugins.find("platform", name).name, PLATFORMS.all_names),
}


def parse(model: type[Model], given: Any) -> Model:
    """Validate input, and turn its first problem into a ClientError."""
    try:
        # A model is validated again, because pydantic can build one without validation.
        fields = dict(given) if isinstance(given, model) else given
        return _with_known_names(model.model_validate(fields, context={"platforms": PLATFORMS.all_names()}))
    except ValidationError as problems:
        raise _client_error(model, problems.errors()) from None


def _with_known_names(request: Model) -> Model:
    """As they are spelt here. An optional field, such as a filter of stored runs, may hold a name that is gone."""
    found = {}
    for name, value in request:
        if isinstance(value, BaseModel):
            found[name] = _with_known_names(value)
        elif name in NAMES and type(request).model_fields[name].annotation is str and not isinstance(value, Folder):
            found[name] = NAMES[name][0](value)
    return request.model_copy(update=found)


def with_choices(schema: Schema) -> Schema:
    """A request's schema, in which each field that `parse` looks up lists the names that it would find."""
    fields = schema["properties"]
    closed = NAMES.keys() - ({"benchmark"} if root() else set())
    named = (name for name in closed & fields.keys() if fields[name].get("type") == "string")
    return schema | {"properties": fields | {name: fields[name] | {"enum": NAMES[name][1]()} for name in named}}


def _client_error(model: type[BaseModel], problems: Sequence[Mapping[str, Any]]) -> ClientError:
    problem = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
    if not problem["loc"]:
        return invalid("request", "The request is not an object.", f"Send its fields: {', '.join(model.model_fields)}.")
    name = str(problem["loc"][0])
    inner = model.model_fields[name].annotation if name in model.model_fields else None
    if isinstance(inner, type) and issubclass(inner, BaseModel) and problem["loc"][1:]:
        return _client_error(inner, [{**problem, "loc": problem["loc"][1:]}])
    if problem["type"] == "extra_forbidden":
        return unknown("argument", name, model.model_fields)
    if problem["type"] == "missing":
        return _invalid_field(model, name, f"{name} is required.")
    if problem["type"] == "boolean":
        return _invalid_field(model, name, f"{name} cannot be {str(problem['input']).lower()}.")
    # The message leaves these values out, because one may be a password.
    hidden = name in ("settings", "connection", "data", "dask", "platforms", "baseline", "candidate", "auditor")
    shown = ".".join(map(str, problem["loc"]))[:80] if hidden else f"{name} {repr(problem['input'])[:80]}"
    complaint = "it is not in the expected form" if problem["type"] == "string_pattern_mismatch" else problem["msg"]
    return _invalid_field(model, name, f"Invalid {shown}: {complaint.lower()}.")


def _invalid_field(model: type[BaseModel], name: str, message: str) -> ClientError:
    return invalid(name.removesuffix("_factor"), message, _advice(model, name))


def _advice(model: type[BaseModel], name: str) -> str:
    field = with_choices(model.model_json_schema())["properties"][name]
    rules = {**field, **field.get("anyOf", [{}])[0]}
    if "enum" in rules:
        return f"Choose from: {', '.join(rules['enum'])}."
    if "maximum" in rules:
        kind = "a whole number" if rules["type"] == "integer" else "a number"
        low = f"from {rules['minimum']:g} to" if "minimum" in rules else "above 0, up to"
        return f"Give {kind} {low} {rules['maximum']:.0f}."
    example = {
        "connection": "Give a name of letters, digits and dashes, as stored by `benchgate connection add`.",
        "data": "Give the name of an S3 connection, as stored by `benchgate connection add`.",
        "dask": "Give the name of a Dask connection, as stored by `benchgate connection add`.",
        "variant": "Give the name of a folder in the workload's variants/: letters, digits, dots, dashes and _.",
        "queries": "Name them like 1,6 or Q1,Q6 or 1-5. For a metric, leave the queries out.",
        "skip": "Name them like 1,6 or Q1,Q6 or 1-5. For a metric, leave the queries out.",
        "concurrency": "Give up to 8 numbers of clients from 1 to 64, like 1,2,4.",
        "settings": "Give plain names and values, like threads=2.",
    }
    return example.get(name, f"Correct {name}. {field.get('description', '')}".strip())
