"""Make a regression check's result from both sides' evidence and the timed pairs."""

from dataclasses import dataclass, field, replace
from typing import Any

from ...contracts.counting import counted, first_few
from ...contracts.errors import BenchgateError
from ...reference.geometric_mean import MIX_NAME
from .. import method
from ..benchmark.facts import Facts
from ..benchmark.status import trial_reasons_of
from ..benchmark.verdicts import NO_TIMINGS, data_origin, each_query_varies, with_cache_check, with_rewrites
from ..benchmark.warnings import audit_warnings, setting_warnings
from ..commands import command
from ..profile.operators import ProfilePair
from ..record import RunInfo
from ..regression_record import Decision, EarlierTry, Pair, RegressionResult, Side, TriedChange
from ..rounds.record import ENDINGS
from ..stored import Failure, Stage, evidence_in, failed_stage, status_of, stopped
from ..unconfirmed import reasons as unconfirmed_reasons
from ..unconfirmed import remedy, unconfirmed_queries, unconfirmed_text
from ..verdicts import Outcome, failed_verdicts, verdict_list
from . import version_1
from .change import change_between, may_be_cached, trial_reasons_of_try, tries_in_words
from .decision import SIDES, Mix, decide_on_confirmed

GATES = ("verify_data", "verify_load", "qualify")
QUERY_VERDICTS = {"slower": "Confirmed slower", "faster": "Confirmed faster", "inconclusive": "In doubt"}
SAME = "Both sides are the same build with the same settings, so this check measures only the machine's noise."
MAY_BE_SAME = (
    "Both sides report the same version, build and settings, though they ran under different Pythons. Check that the "
    "candidate's Python holds the change."
)


@dataclass
class RegressionFacts:
    request: dict[str, Any]
    baseline: Facts
    candidate: Facts
    seed: int | None
    phases: dict[str, Stage] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    method_version: int = field(default_factory=method.current)
    try_command: str | None = None  # only a try has one
    earlier_tries: list[EarlierTry] | None = None

    @property
    def change(self) -> TriedChange | None:
        if not self.try_command:
            return None
        confirm = evidence_in(self.phases, "confirm")
        return change_between(self.request, self.baseline, self.candidate, confirm, self.earlier_tries)

    @property
    def mix(self) -> Mix:
        return Mix(self.baseline.benchmark.weights, bool(self.try_command))

    def finished(
        self, pairs: list[Pair], plans: dict[str, dict[str, str]], profiles: dict[str, ProfilePair] | None = None
    ) -> RegressionResult:
        outcomes, reasons, decision = self.judged(pairs)
        changes = {
            name: {query: each for query, each in kept.items() if not decision.says_nothing(query)}
            for name, kept in (("plans", plans), ("profiles", profiles or {}))
        }
        return self._result(outcomes, reasons, None, summary=decision, pairs=pairs, **changes)

    def judged(self, pairs: list[Pair]) -> tuple[dict[str, Outcome], list[str], Decision]:
        """The verdicts, the reasons for a trial, and the decision."""
        audit = evidence_in(self.phases, "audit_pairs")
        if not audit or not all(side.evidence(gate) for side in (self.baseline, self.candidate) for gate in GATES):
            raise ValueError("A regression's result needs the evidence of every gate on both sides.")
        decision = self._decision(pairs, audit)
        confirmed, distinct = audit["checked"] - audit["empty"], len({(p.query, *p.parameters) for p in pairs})
        unconfirmed = unconfirmed_text(audit, self.baseline.evidence("qualify"), self.candidate.evidence("qualify"))
        drawn = f"Parameters drawn for each round from seed {self.seed}: {distinct} different in {len(pairs)} pairs."
        variation, rerun = (distinct > len(self.baseline.benchmark.queries), drawn), {}
        if self.method_version >= 2:
            timed = ((pair.query, pair.parameters) for pair in pairs)
            variation = each_query_varies(timed, drawn, audit.get("same_work", ()))
            if not (rerun := evidence_in(self.phases, "check_pair_timings")):
                raise ValueError("A regression's result needs the evidence of check_pair_timings.")
        outcomes = {
            "data origin": data_origin(self.baseline),
            "result validation": (
                confirmed > 0 and not (unconfirmed or decision.unconfirmed),
                f"Both sides qualified against {self.baseline.evidence('qualify')['against']}; "
                f"{confirmed} of {audit['total']} timed answers confirmed by {audit['against']}.{unconfirmed}",
            ),
            "filter variation": variation,
            "repetition and variance": with_cache_check((True, self._repetition(pairs)), rerun),
            "regression": (decision.verdict in ("no change", "faster"), self._in_words(decision)),
        }
        outcomes["result validation"] = with_rewrites(outcomes["result validation"], *self._rewrites())
        return outcomes, self.trial_reasons() or failed_verdicts(verdict_list(outcomes), self.method_version), decision

    def rejected(self, error: BenchgateError) -> RegressionResult:
        stages = [(f"the {name}'s ", getattr(self, name).phases) for name in SIDES] + [("", self.phases)]
        stage = next((whose + name for whose, own in stages if (name := failed_stage(own))), None)
        outcomes = {
            "data origin": data_origin(self.baseline),
            "result validation": (False, stopped("run", stage, error.code)),
        }
        outcomes |= dict.fromkeys(("filter variation", "repetition and variance", "regression"), NO_TIMINGS)
        return self._result(outcomes, [], Failure(**error.as_dict()), summary=None, pairs=[], plans={})

    def trial_reasons(self) -> list[str]:
        baseline = replace(self.baseline, method_version=self.method_version)
        if self.try_command:
            return trial_reasons_of_try(self.request, baseline, self.candidate, baseline.benchmark.outline())
        return trial_reasons_of(baseline, baseline.benchmark.outline())

    def _rewrites(self) -> list[dict[str, Any]]:
        return [side.evidence("check_rewrites") for side in (self.baseline, self.candidate)]

    def _decision(self, pairs: list[Pair], audit: dict[str, Any]) -> Decision:
        if self.method_version < 2:
            return version_1.decide(pairs, self.request["tolerance"])
        qualified = (side.evidence("qualify") for side in (self.baseline, self.candidate))
        unconfirmed = (
            unconfirmed_queries(self.baseline.benchmark, audit, *qualified, rewrites=self._rewrites())
            if self.method_version >= 3
            else {}
        )
        decision = decide_on_confirmed(pairs, self.request["tolerance"], unconfirmed, self.mix)
        is_gain = self.try_command and decision.verdict == "faster"
        if is_gain and may_be_cached(evidence_in(self.phases, "check_pair_timings")):
            return decision.model_copy(update={"verdict": "inconclusive"})
        return decision

    def _in_words(self, decision: Decision) -> str:
        suite, unconfirmed = decision.suite, decision.unconfirmed
        why = f": {unconfirmed_reasons(unconfirmed)}" if unconfirmed and decision.verdict == "inconclusive" else ""
        sentences = [f"{decision.verdict.capitalize()}{why}."]
        if len(unconfirmed) < len(decision.queries):
            where = f"Without the unconfirmed {first_few(list(unconfirmed))}," if unconfirmed else "Overall"
            figure = f"{suite.ratio:.2f} times as long ({suite.low:.2f} to {suite.high:.2f})"
            sentences.append(f"{where} the candidate takes {figure}{f', by the {MIX_NAME}' * bool(decision.mix)}.")
        for verdict, words in QUERY_VERDICTS.items():
            if queries := [each for each in decision.confirmed(verdict) if not decision.says_nothing(each.query)]:
                sentences.append(f"{words}: {', '.join(f'{each.query} ({each.ratio:.2f})' for each in queries)}.")
        earlier = tries_in_words(self.earlier_tries or (), decision.verdict)
        return f"{' '.join(sentences)}{self._advice(decision)} {earlier}".rstrip()

    def _repetition(self, pairs: list[Pair]) -> str:
        first, further = self._run.iterations, [pair for pair in pairs if pair.step == "confirm"]
        if self.method_version < 2:
            again = f"{version_1.CONFIRMING_ROUNDS} fresh pairs for each of {len({pair.query for pair in further})}"
            return f"{first} rounds in random order, then {again} queries in doubt."
        rounds, ended = len({pair.round for pair in further}), self._further["ended"]
        more = f", then {rounds} more with {counted(len(further), 'pair')}" if rounds else ""
        return f"{first} rounds in random order{more}; {ENDINGS[ended]}."

    def _advice(self, decision: Decision) -> str:
        if decision.verdict != "inconclusive":
            return ""
        if decision.unconfirmed:
            return f" {remedy(decision.unconfirmed, others=len(decision.unconfirmed) < len(decision.queries))}"
        if self.method_version < 2:
            return " More rounds, or a quieter machine, may settle it."
        if self.try_command and may_be_cached(evidence_in(self.phases, "check_pair_timings")):
            return " A result cache could not be ruled out."
        if self._further["ended"] == "time":
            return f" A --budget above {self._further['budget_seconds']:.0f} s, or a quieter machine, may settle it."
        return " A wider --tolerance, or a quieter machine, may settle it."

    @property
    def _further(self) -> dict[str, Any]:
        return self.phases["confirm"].evidence or {}

    @property
    def _run(self) -> RunInfo:
        return self.baseline.run.model_copy(update={"seed": self.seed, "python": None})

    def _result(
        self, outcomes: dict[str, Outcome], reasons: list[str], error: Failure | None, **figures: Any
    ) -> RegressionResult:
        sides: dict[str, Facts] = {name: getattr(self, name) for name in SIDES}
        pythons = {f"{name}_python": side.run.python for name, side in sides.items()}
        listed = {name: [*side.warnings, *setting_warnings(side.platform)] for name, side in sides.items()}
        own = [f"The {name}: {warning}" for name, warnings in listed.items() for warning in warnings]
        audit = evidence_in(self.phases, "audit_pairs")
        alike = _look_alike(self.baseline, self.candidate)
        same = alike and self.baseline.run.python == self.candidate.run.python  # an engine against itself
        sameness = [SAME if same else MAY_BE_SAME] if alike else []
        return RegressionResult(
            verdicts=verdict_list(outcomes),
            method_version=self.method_version,
            status=status_of(reasons, error),
            trial_reasons=reasons,
            error=error,
            run=self._run,
            command=self.try_command or command("regress", self.request, seed=self.seed, **pythons),
            warnings=[*sameness, *own, *self.warnings, *audit_warnings(audit)],
            request=self.request,
            benchmark=self.baseline.benchmark,
            system=self.baseline.system,
            baseline=_side(self.baseline),
            candidate=_side(self.candidate),
            same_sides=same,
            change=self.change,
            phases=self.phases,
            **figures,
        ).signed()


def _side(facts: Facts) -> Side:
    return Side(platform=facts.platform, phases=facts.phases, deviations=facts.deviations)


def _look_alike(one: Facts, other: Facts) -> bool:
    """A version or a setting that is spelt out, but is the default, makes no difference."""
    if not (one.platform.version and _source(one) == _source(other)):
        return False
    # The settings that an engine reports may hold a folder or a port of its own.
    asked = [side.request.get("settings", {}) for side in (one, other)]
    in_force = [own | side.platform.settings for own, side in zip(asked, (one, other), strict=True)]
    return all(in_force[0].get(name) == in_force[1].get(name) for name in asked[0] | asked[1])


def _source(side: Facts) -> object:
    engine = side.platform.model_dump(exclude={"settings", "overridden", "local_build", "design", "design_left_out"})
    if engine["registered"]:
        del engine["name"]
    return engine, side.request.get("connection")
