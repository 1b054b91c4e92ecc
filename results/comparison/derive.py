"""Make a comparison's result from the runs of its platforms."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ...contracts.counting import counted, grouped
from ...contracts.errors import BenchgateError
from .. import method
from ..benchmark.verdicts import with_cache_check
from ..commands import command
from ..comparison_record import Comparison, ComparisonResult, FailedRun, Settling
from ..record import BenchmarkInfo, Result
from ..rounds.record import ENDINGS, Turn
from ..stored import Failure, Identity, Stage, Status, evidence_in
from ..unconfirmed import reasons, unconfirmed_queries, unconfirmed_text
from ..verdicts import Verdict, failed_verdicts
from .compare import compare
from .ranking import finding, standings, unseparated
from .settling import by_round, close_pairs_after


@dataclass(frozen=True)
class FurtherRounds:
    """Audited rounds, and the stages that led to them."""

    work: BenchmarkInfo
    turns: list[Turn]
    seed: int
    gates: dict[str, dict[str, Stage]]
    warnings: list[str]

    def renamed(self, names: dict[str, str]) -> "FurtherRounds":
        """From the platforms as they were asked for to the names that the report shows."""

        def keyed(by_name: dict[str, Any]) -> dict[str, Any]:
            return {names[name]: value for name, value in by_name.items()}

        turns = [
            turn.model_copy(update={"order": [names[name] for name in turn.order], "seconds": keyed(turn.seconds)})
            for turn in self.turns
        ]
        return replace(self, turns=turns, gates=keyed(self.gates))


@dataclass
class ComparisonFacts:
    identity: Identity
    request: dict[str, Any]
    benchmark: str
    runs: dict[str, datetime] = field(default_factory=dict)  # when each was started, by its id
    results: list[Result] = field(default_factory=list)
    method_version: int = field(default_factory=method.current)
    scaled: bool = True
    failed: list[FailedRun] = field(default_factory=list)
    phases: dict[str, Stage] = field(default_factory=dict)
    further: FurtherRounds | None = None
    why_no_rounds: str | None = None

    def finished(self) -> ComparisonResult:
        """A verdict holds if it holds in every run."""
        names, comparison, verdicts = self._names, self._comparison(), []
        for same in list(zip(*(result.verdicts for result in self._passed), strict=True))[:-1]:
            whose = grouped((each.text, name) for name, each in zip(names, same, strict=True))
            texts = [f"{', '.join(own)}: {text}" for text, own in whose.items()]
            text = " ".join(texts) if texts[1:] else same[0].text
            passed = all(each.passed for each in same)
            if same[0].name == "result validation" and comparison.validation:
                passed, text = passed and not comparison.unconfirmed, comparison.validation
            verdicts.append(Verdict(name=same[0].name, passed=passed, text=text))
        if self.further:
            verdicts.append(rounds_verdict(self.phases))
        if self.failed:
            verdicts.append(Verdict(name="every platform", passed=False, text=" ".join(self._failures())))
        note = f" {comparison.settling.note}" if comparison.settling else ""
        ranked = any(each.rank for each in comparison.standings)
        text = f"{comparison.finding[0].upper()}{comparison.finding[1:]}.{note}"
        verdicts.append(Verdict(name="ranking", passed=ranked, text=text))
        failed = failed_verdicts(verdicts, self.method_version)
        status = "trial" if failed or any(each.status == "trial" for each in self._passed) else "qualified"
        return self._result(status, verdicts, comparison, None)

    def rejected(self, error: BenchgateError) -> ComparisonResult:
        whose = f" on {self.request['platforms'][len(self.runs) - 1]}" if self.runs else ""
        stopped = Verdict(name="ranking", passed=False, text=f"None: it stopped{whose} with {error.code}.")
        return self._result("rejected", [stopped], None, Failure(**error.as_dict()))

    @property
    def _passed(self) -> list[Result]:
        """A platform can also fail in the further rounds, after its own run has passed."""
        return [each for each in self.results if each.run.id not in {failed.run_id for failed in self.failed}]

    @property
    def _names(self) -> list[str]:
        return [name for name in self.request["platforms"] if name not in {each.name for each in self.failed}]

    @property
    def _rounds(self) -> FurtherRounds | None:
        shown = {name: each.platform.as_run(name) for name, each in zip(self._names, self._passed, strict=True)}
        return self.further and self.further.renamed(shown)

    def _failures(self) -> list[str]:
        return [f"{each.name} failed with {each.error.code}: {each.error.message}" for each in self.failed]

    def _comparison(self) -> Comparison:
        stored, budget, settling = compare(self._passed, self._names), self.request.get("budget", 0), None
        if further := self._rounds:
            close = unseparated(stored.entries)
            pairs = close_pairs_after(close, further.work.queries, stored.weights, further.turns).findings()
            note = rounds_note(further.turns, self.phases)
            settling = Settling(note=note, budget_seconds=budget, pairs=pairs, seed=further.seed)
        elif self.why_no_rounds:
            settling = Settling(note=self.why_no_rounds, budget_seconds=budget)
        in_turns = settling.pairs if settling else ()
        found = finding(stored.entries, in_turns, stored.only_on, self.method_version)
        warnings = [*stored.warnings, *(self.further.warnings if self.further else ())]
        changes = {"standings": standings(stored.entries, in_turns), "finding": found, "warnings": warnings}
        return stored.model_copy(update={**changes, "failed": self.failed, "settling": settling})

    def _result(
        self, status: Status, verdicts: list[Verdict], summary: Comparison | None, error: Failure | None
    ) -> ComparisonResult:
        further = self._rounds if summary else None
        return ComparisonResult(
            verdicts=verdicts,
            method_version=self.method_version,
            status=status,
            run=self.identity,
            command=command("compare --benchmark", self.request, platforms=tuple(self.request["platforms"])),
            warnings=summary.warnings if summary else self._failures(),
            error=error,
            request=self.request,
            benchmark=self.benchmark,
            scaled=self.scaled,
            runs=list(self.runs),
            last_run_started=max(self.runs.values(), default=self.identity.timestamp),
            summary=summary,
            work=further.work if further else None,
            turns=further.turns if further else [],
            phases=self.phases,
            gates=further.gates if further else {},
        ).signed()


def rounds_note(turns: list[Turn], phases: dict[str, Stage]) -> str:
    ended = evidence_in(phases, "settle")["ended"]
    rounds = counted(len(by_round(turns)), "round")
    advice = " A larger --budget may settle it." if ended == "time" else ""
    return f"Platforms that their own runs could not separate took turns for {rounds}; {ENDINGS[ended]}.{advice}"


def doubt_about_rounds(work: BenchmarkInfo, phases: dict[str, Stage]) -> str:
    """Why the audit leaves the rounds unfit to rank anything. Empty if it does not."""
    return reasons(unconfirmed_queries(work, evidence_in(phases, "audit_pairs")))


def rounds_verdict(phases: dict[str, Stage]) -> Verdict:
    audit = evidence_in(phases, "audit_pairs")
    confirmed, unconfirmed = audit["checked"] - audit["empty"], unconfirmed_text(audit)
    text = f"{confirmed} of {audit['total']} timed answers confirmed by {audit['against']}.{unconfirmed}"
    passed, text = with_cache_check(
        (confirmed > 0 and not unconfirmed, text), phases["check_pair_timings"].evidence or {}
    )
    return Verdict(name="further rounds", passed=passed, text=text)
