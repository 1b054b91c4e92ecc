"""The fields and methods that every result has, whatever it measured."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from ..contracts.errors import Category, ClientError
from ..contracts.sample import Record
from . import kinds
from .signers import signer_of
from .signing import Signature, sign
from .verdicts import Verdict, check
from .withheld import SINCE_METHOD_VERSION, withheld

Status = Literal["qualified", "trial", "rejected"]
Rows = list[dict[str, Any]]


class Failure(Record):
    code: str
    category: Category
    message: str
    likely_cause: str
    action: str
    details: dict[str, Any]


class Identity(Record):
    id: str
    timestamp: datetime = Field(description="When the run was started, in UTC.")
    flow_run_id: str | None
    versions: dict[str, str] = Field(description="Of benchgate and of the libraries behind its gates.")


class Stage(Record):
    status: Literal["passed", "failed"]
    duration_ms: float
    evidence: dict[str, Any] | None


class Point(NamedTuple):
    """One run in a history."""

    series: str  # JSON of all that must be equal for two runs to share a history
    run_id: str
    timestamp: str
    version: str
    release: str | None  # what `platform@` would take to run that version again
    geometric_mean_ms: float
    method_version: int
    signer: str  # the public key
    label: str | None
    query_ms: str  # JSON of each query's time. As text, it costs a history of thousands of runs no parsing
    unconfirmed: list[str]  # the queries on which no step may rest
    refreshes: list[str]  # in `query_ms`, and not in the geometric mean

    def query_times(self) -> dict[str, float]:
        return json.loads(self.query_ms)


class SideBySide(Record):
    """Several results compared. It is worked out on demand, and not stored."""

    shown_by: ClassVar[str]  # a module of reports/pages

    @abstractmethod
    def rows(self) -> Rows: ...


class Stored(Record):
    figures_in: ClassVar[tuple[str, ...]] = ("summary",)  # the fields that hold timings or scores
    verdicts: list[Verdict]
    format_version: Literal[1, 2] = 2
    method_version: int = Field(default=1, ge=1, description="Of the rules that derived and judged it. 1 if absent.")
    kind: str
    status: Status
    run: Identity
    command: str | None = Field(default=None, description="Repeats the run. Null in format 1.")
    warnings: list[str]
    error: Failure | None
    signature: Signature | None = Field(default=None, description="Null in format 1.")

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def finding(self) -> str:
        """The outcome in a few words, for a list of runs. Not used for a rejected run."""
        return summary.finding if (summary := getattr(self, "summary", None)) else ""

    @property
    def shown_status(self) -> str:
        """The word that heads its page, and that lists show."""
        return self.status

    @property
    def public_key(self) -> str | None:
        return self.signature.public_key if self.signature else None

    @property
    def has_figures(self) -> bool:
        """Whether it holds any timing or score, which a rejected run must not."""
        return any(getattr(self, name) for name in self.figures_in)

    @property
    def label(self) -> str | None:
        """A disclaimer to show wherever the finding is shown."""
        return None

    @property
    def run_label(self) -> str | None:
        """The user's note on the run, from `--label`."""
        return getattr(self, "request", {}).get("label")

    @property
    def is_negative(self) -> bool:
        """The run worked, and its finding should fail a build."""
        return False

    @property
    def listed_at(self) -> datetime:
        """The time by which stored runs are sorted."""
        return self.run.timestamp

    @property
    def becomes_latest(self) -> bool:
        """False for a result that only explains another run, which `latest` should go on naming."""
        return True

    @property
    def point(self) -> Point | None:
        return None

    @property
    def parts(self) -> list[str]:
        """The ids of the stored runs that it is made of, such as a comparison's."""
        return getattr(self, "runs", [])

    def rows(self) -> Rows:
        """The figures as one flat table, for CSV."""
        return self.for_reports()._rows()

    @abstractmethod
    def _rows(self) -> Rows: ...

    def for_reports(self) -> Self:
        """Without what a result of an earlier method holds and may not be shared."""
        if self.method_version >= SINCE_METHOD_VERSION:
            return self
        shown = withheld(document := self.document())
        return self if shown is document else self.model_validate(shown)

    def checks(self) -> list[Verdict]:
        """Derive the result again, by the rules of its own method version, and say whether the record agrees."""
        if self.error or self.status == "rejected":
            return [check("figures", self._rejection_problems(), "The run was rejected, and claims no figure.")]
        return kinds.load(self.kind, "verify").checks(self)

    def _rejection_problems(self) -> Iterator[str]:
        if self.status != "rejected" or self.error is None:
            yield "its status and its error contradict each other"
        if self.has_figures:
            yield "a rejected run holds timings or scores"

    def compared_with(self, others: Sequence["Stored"]) -> SideBySide:
        """The others must be of this kind, signed, and not rejected. Refuses runs that did different work."""
        if not (module := kinds.load(self.kind, "compare")):
            raise not_comparable({"kind": [self.kind]}, f"A {self.kind} run is itself a comparison.")
        return module.compare([each.for_reports() for each in (self, *others) if each.kind == self.kind])

    def document(self) -> dict[str, Any]:
        """The JSON document as it was signed. A field that was added in a later release stays absent."""
        return self.model_dump(mode="json", exclude_unset=True)

    def signed(self) -> Self:
        document = self.model_dump(mode="json")
        return self.model_validate({**document, "signature": sign(document).model_dump()})


Reportable = Stored | SideBySide


def evidence_in(phases: dict[str, Stage], stage: str) -> dict[str, Any]:
    """Empty unless the stage has passed."""
    return (phases[stage].evidence if stage in phases else None) or {}


def failed_stage(phases: dict[str, Stage]) -> str | None:
    return next((name for name, stage in phases.items() if stage.status == "failed"), None)


def stopped(what: str, stage: str | None, code: str) -> str:
    return f"The {what} stopped{' at ' + stage.replace('_', ' ') if stage else ''} with {code}."


def warnings_of(result: Stored) -> list[str]:
    if result.signature is None:
        return ["This result has no signature, so nothing shows that it is unedited.", *result.warnings]
    if not (signer := signer_of(result.signature.public_key)).known:
        return [f"This result was signed by {signer}. Anyone can make a key.", *result.warnings]
    return result.warnings


def status_of(trial_reasons: list[str], error: Failure | None) -> Status:
    return "rejected" if error else "trial" if trial_reasons else "qualified"


def not_comparable(differences: dict[str, list[Any]], message: str = "") -> ClientError:
    listed = "; ".join(f"{name} ({' against '.join(map(str, values))})" for name, values in differences.items())
    return ClientError(
        "VALIDATION_UNLIKE_RUNS",
        message or f"These runs cannot be compared. They differ in {listed}.",
        "A ratio means something only between runs that did the same work and passed every gate.",
        "Choose other runs from `benchgate list runs`, or make new ones with `benchgate compare --platforms A B`.",
        differences=differences,
    )
