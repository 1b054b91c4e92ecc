"""Make a command's arguments and options from the fields of its request."""

import inspect
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cyclopts import Parameter
from pydantic.fields import FieldInfo

from ...contracts.errors import invalid
from ...contracts.request import Metavar, Request, option_name
from ...storage.names.workload_names import name_or_folder

Command = Callable[..., Any]
Given = dict[str, Any]  # the fields that were given, still as text, so that only the request's model validates them
METAVARS = {int: "N", float: "X", list: "A,B", dict: "KEY=VALUE"}


def takes(
    model: type[Request], positional: Sequence[str] = ("benchmark",), without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """The model's fields take the place of the command's parameter `request`, which then gets their values.

    A field gets no option if the command has a parameter of that name, or reads it in another way (`without`).
    """

    def decorate(command: Command) -> Command:
        signature, fields = inspect.signature(command), model.model_fields
        # A version is part of the platform's name.
        names = [name for name in fields if name not in (*signature.parameters, *without, "platform_version")]
        own = list(inspect.get_annotations(model))
        names.sort(key=lambda name: own.index(name) if name in own else len(own))

        @wraps(command)
        def with_request(*words: str, **options: Any) -> Any:
            options |= zip(positional, words, strict=False)
            given = {name: options.pop(name) for name in names if name in options}
            request = {name: READERS.get(name, lambda same: same)(value) for name, value in given.items()}
            return command(*words[len(positional) :], request=request, **options)

        parameters = [_argument(name, fields[name], is_last=name == positional[-1]) for name in positional]
        options = [_option(name, fields[name]) for name in names if name not in positional]
        for each in signature.parameters.values():
            parameters += options if each.name == "request" else [each]
        vars(with_request)["__signature__"] = signature.replace(parameters=parameters)
        with_request.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_request

    return decorate


def _argument(name: str, field: FieldInfo, *, is_last: bool) -> inspect.Parameter:
    default = field.default if is_last and not field.is_required() else inspect.Parameter.empty
    hint = Annotated[str, Parameter(help=_help(name, field))]
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY, default=default, annotation=hint)


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    kind, text = _kind(field.annotation), _help(name, field)
    if type(field.default) in (str, int, float):
        text += f" Default: {field.default:g}." if kind is float else f" Default: {field.default}."
    metavar = next((each for each in field.metadata if isinstance(each, Metavar)), METAVARS.get(kind, "NAME"))
    shown = Parameter(name=option_name(name), help=text, metavar=None if kind is bool else metavar, show_default=False)
    text_type = {bool: bool, dict: list[str]}.get(kind, str)
    default, hint = (inspect.Parameter.empty, text_type) if field.is_required() else (None, text_type | None)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[hint, shown])


def _help(name: str, field: FieldInfo) -> str:
    return f"{field.description} {ONLY_HERE.get(name, '')}".strip()


def _kind(annotation: Any) -> Any:
    """Such as int, for an optional whole number with bounds."""
    origin = get_origin(annotation)
    return _kind(get_args(annotation)[0]) if origin in (Annotated, Union, UnionType) else origin or annotation


def settings(pairs: list[str] | None, option: str = "set") -> dict[str, str]:
    if any("=" not in pair for pair in pairs or ()):
        example = "threads=2" if option == "set" else "RUST_BACKTRACE=1"
        raise invalid("settings", f"--{option} takes KEY=VALUE.", f"Write it like --{option} {example}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


# What the command line takes beyond a request from the form or from MCP, and what its help says of that.
READERS: dict[str, Callable[[Any], Any]] = {"benchmark": name_or_folder, "settings": settings}
ONLY_HERE = {"benchmark": "Or a folder of your own data and SQL.", "settings": "May be repeated."}
