"""Turn a function of a context and earlier evidence into a stage."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, get_origin

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from ..contracts.sample import Record
from ..runtime.context import Context
from ..runtime.evidence import Qualified

# Spelt out so that no Prefect setting can replay or repeat a gate.
ONCE: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}

Own = TypeVar("Own", bound=Context[Any])
Earlier = ParamSpec("Earlier")
Evidence = TypeVar("Evidence", bound=Record)
Body = Callable[Concatenate[Own, Earlier], Evidence]


class StageTask(Task[Earlier, Evidence]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Prefect links each record to the task that made it, and need not look for futures in all its samples."""
        return super().__call__(*(opaque(each) if isinstance(each, Record) else each for each in args), **kwargs)


def stage(name: str) -> Callable[[Body[Own, Earlier, Evidence]], Task[Concatenate[Own, Earlier], Evidence]]:
    """The task takes only evidence that its own run's stages returned. Signed results hold `name`: never change it."""

    def decorate(body: Body[Own, Earlier, Evidence]) -> Task[Concatenate[Own, Earlier], Evidence]:
        signature = inspect.signature(body)

        @wraps(body)
        def recorded(context: Own, /, *args: Earlier.args, **kwargs: Earlier.kwargs) -> Evidence:
            for parameter, value in list(signature.bind(context, *args, **kwargs).arguments.items())[1:]:
                _require(name, context, value, signature.parameters[parameter].annotation)
            return context.job.run_stage(name, context.side, partial(body, context, *args, **kwargs))

        return StageTask(recorded, name=name.replace("_", " "), **ONCE)

    return decorate


def _require(name: str, context: Context[Any], value: Any, required: Any) -> None:
    if not isinstance(value, dict if get_origin(required) is dict else required):
        raise TypeError(f"{name} requires {required}, not {type(value).__name__}")
    if isinstance(value, Record):
        context.job.require(value, context.side)
    elif required == dict[str, Qualified]:
        for side, own in value.items():
            _require(name, Context(context.job, side), own, Qualified)
