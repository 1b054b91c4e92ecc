"""Which stored runs `list runs` shows. It looks at a result's JSON, so that only the runs shown are read in full."""

from pathlib import Path
from typing import Any, get_args

from pydantic import Field, field_validator

from ...contracts.errors import unknown
from ...contracts.request import Label, Request, split_platform
from ...contracts.workload import Folder
from ...results.kinds import KINDS
from ...results.store.subjects import benchmark_of, platforms_of
from ...results.stored import Status
from ...storage.names import plugins
from ...storage.names.registry import fold
from ...storage.names.root import folder_under_root
from ...storage.names.workload_names import WORKLOADS, find_name, name_of

STATUSES = (*get_args(Status), "failed")  # the last is for a check with a new failure, whose status is trial


class RunFilter(Request):
    benchmark: str | None = Field(default=None, max_length=4000)
    platform: str | None = Field(default=None, max_length=400)
    status: str | None = Field(default=None, json_schema_extra={"enum": [*STATUSES]})
    kind: str | None = Field(default=None, json_schema_extra={"enum": [*KINDS]})
    label: Label = None

    # A run outlives the name of its workload or platform, so the filter keeps both as they were given.
    @field_validator("benchmark", mode="wrap")
    @classmethod
    def _name_or_folder(cls, given: Any, as_text: Any) -> Any:
        if isinstance(given, Folder):
            return name_of(Path(given))
        if (name := as_text(given)) and not WORKLOADS.known(name) and (folder := folder_under_root(name)):
            return name_of(Path(folder))
        return name and (WORKLOADS.known(name) or name.lower())

    @classmethod
    def _platform_in_parts(cls, given: Any) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        return given

    @field_validator("status", "kind")
    @classmethod
    def _one_of(cls, given: str | None, info: Any) -> str | None:
        choices = KINDS if info.field_name == "kind" else STATUSES
        if given is not None and given.lower() not in choices:
            raise unknown(info.field_name, given, choices)
        return given and given.lower()

    @property
    def is_set(self) -> bool:
        return any(getattr(self, name) for name in RunFilter.model_fields)

    def matches(self, document: dict[str, Any]) -> bool:
        request = document.get("request") or {}
        failed = self.status == "failed" and (document.get("summary") or {}).get("new_failures")
        found = {
            "benchmark": benchmark_of(document),
            "status": "failed" if failed else document.get("status"),
            "kind": document.get("kind", "benchmark"),
            "label": request.get("label"),
        }
        same = (str(found[name] or "").lower() == wanted.lower() for name in found if (wanted := getattr(self, name)))
        return all(same) and (not self.platform or any(map(self._is_wanted, platforms_of(document))))

    def check_names(self) -> None:
        """When no run matches, a misspelt name is the likelier cause."""
        if self.benchmark:
            find_name(self.benchmark)
        if self.platform:
            plugins.find("platform", split_platform(self.platform)[0])

    def _is_wanted(self, run: dict[str, Any]) -> bool:
        """A version or setting that the filter leaves out may be any."""
        name, parts = split_platform(self.platform or "")
        settings = parts.pop("settings", {})
        has_parts = parts.items() <= run.items() and settings.items() <= run.get("settings", {}).items()
        return fold(name) == fold(run["platform"]) and has_parts
