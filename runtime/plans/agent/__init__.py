"""The plan of an agent benchmark: the cases, agent and evaluator that a request names."""

import asyncio
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ....agents import registry
from ....agents.cases.files import read_cases
from ....agents.cases.options import CaseOptions
from ....agents.evaluators.formulas import is_installed
from ....agents.evaluators.matches import fit_warnings
from ....agents.evaluators.sqlite_files import with_databases
from ....agents.records import Attempt, Case, LeftOut
from ....agents.replay import Replay
from ....agents.request import BENCHMARKING, AgentRequest
from ....agents.targets.connect import hosted
from ....agents.targets.spec import AgentSpec, Scrubber
from ....contracts.counting import counted
from ....contracts.errors import BenchgateError, invalid, unknown
from ....results.agent.derive import GATES, AgentFacts, finished, rejected
from ....results.agent_record import AgentResult, AgentRunInfo, Party, Suite
from ....results.stored import warnings_of
from ...jobs.evidence_log import EvidenceLog
from ...jobs.plan import JobPlan
from ...request_parsing import parse
from ..benchmark import make_plan
from .command_line import rescore_command, run_command
from .earlier_run import Answers, answers_to_rescore, answers_to_resume, answers_to_settle
from .evaluation import choose_evaluator, settling

DRAFTED_CASES = 1000  # kept by a run that is killed before it has any answer


@dataclass(frozen=True)
class Unregistered:
    """What the command line gave in full. No remote caller can reach this."""

    cases: Path | None = None
    agent: AgentSpec | None = None
    judge: AgentSpec | None = None
    options: CaseOptions = field(default_factory=CaseOptions)
    resume: AgentResult | None = None
    rescore: AgentResult | None = None  # gives the cases, and answers in place of an agent
    undecided: bool = False  # with `rescore`: the judge grades only the undecided answers
    replay: Replay | None = None  # gives answers in place of an agent


class AgentPlan(JobPlan):
    """Not a dataclass: Prefect would walk through every case of one, and its repr would show the agent's secrets."""

    flow, needs_machine = "agent", False
    request: AgentRequest

    def __init__(self, given: AgentRequest | dict[str, Any], local: Unregistered | None = None) -> None:
        self.local = local = local or Unregistered()
        self.request = request = parse(AgentRequest, given)
        self.agent = None if local.rescore or local.replay else local.agent or registry.agent(request.agent)
        if self.agent:
            self.agent.check()
        self.suite, self.cases, self.options, self.warnings = _load_cases(request, local)
        _check_ids(request.only, self.cases)
        self.evaluation = choose_evaluator(
            request, local.judge, self.options, self.cases, artifacts=self.is_benchmarking, file=self.file
        )
        self.sqlite_files: dict[str, Path] = {}  # by the `database` of a case
        if data := self.evaluation.sqlite:
            told = not local.rescore and dict(self.options.fields).get("passage") != ""
            cases, self.sqlite_files = with_databases(self.cases, data, unusable := [], tell_schema=told)
            self.leave_out(cases, unusable)
            _check_ids(request.only, self.cases)
        elif self.evaluation.data:  # one database for all, whatever their db_id
            self.cases = [case.model_copy(update={"database": ""}) for case in self.cases]
        self.warnings += fit_warnings(self.evaluation.party.match or "", self.cases)
        self.scrub = Scrubber(self.agent, self.evaluation.judge)
        self.earlier: Answers = {}
        if local.replay:
            self._take_replies(local.replay)
        elif local.rescore and local.undecided:
            self.earlier = answers_to_settle(local.rescore)
            self.evaluation = settling(self.evaluation, local.rescore.evaluator)
        elif local.rescore:
            self.earlier = answers_to_rescore(local.rescore)
        if local.resume:
            self.earlier |= (resumed := answers_to_resume(local.resume, self.facts(EvidenceLog())))
            taken = counted(len(resumed), "answer was", "answers were")
            self.warnings.append(f"{taken} taken from run {local.resume.run.id}.")
        if source := local.rescore or local.resume:  # our signature must not hide whose answers they are
            doubts = [each for each in warnings_of(source) if each not in source.warnings or each.startswith("Run ")]
            self.warnings += [each if each.startswith("Run ") else f"Run {source.run.id}: {each}" for each in doubts]

    def _take_replies(self, replay: Replay) -> None:
        """The run then has the cases that have replies, and as many repeats as were recorded."""
        if self.is_benchmarking:
            raise invalid("replies", f"The {BENCHMARKING} suite grades runs, and not replies.", "Name an agent.")
        assert self.file
        attempts = replay.attempts(self.file, self.cases, self.options, self.warnings)
        self.earlier = {(attempt.case, attempt.repeat): attempt for attempt in attempts}
        self.cases = [case for case in self.cases if (case.id, 1) in self.earlier]
        _check_ids(self.request.only, self.cases)
        repeats = len(attempts) // len(self.cases)
        self.request = self.request.model_copy(update={"repeats": repeats, "max_repeats": repeats})

    def leave_out(self, kept: list[Case], left_out: list[LeftOut]) -> None:
        update = {"total": self.suite.total - len(left_out), "left_out": [*self.suite.left_out, *left_out]}
        self.cases, self.suite = kept, self.suite.model_copy(update=update)

    @property
    def file(self) -> Path | None:
        """Of the cases."""
        if self.local.rescore or self.is_benchmarking:
            return None
        return self.local.cases or registry.cases_file(self.request.cases).path

    @property
    def name(self) -> str:
        return f"{self.flow}-{self.suite.name}-{self.agent_party.name}"

    @property
    def entry_point(self) -> str:
        return "benchgate.flows.agent.agent_benchmark"

    @property
    def steps(self) -> int:
        return len(GATES) + (self.evaluation.party.match == "sql")

    @property
    def is_benchmarking(self) -> bool:
        return self.request.cases == BENCHMARKING

    @property
    def agent_party(self) -> Party:
        if self.local.rescore:
            return self.local.rescore.agent
        if replay := self.local.replay:
            return Party(kind="replay", name=f"replay of {replay.name}", target=f"of {replay.name}")
        assert self.agent
        label, instructions = self.scrub(self.agent.label), self.agent.instructions
        name = label if self.request.agent == registry.UNREGISTERED else self.request.agent
        settings = {"instructions": instructions and self.scrub(instructions), "max_tokens": self.agent.max_tokens}
        return Party(kind=self.agent.kind, name=name, target=label, **settings)

    def chosen(self) -> list[Case]:
        only = {name.casefold() for name in self.request.only}
        return [case for case in self.cases if not only or case.id.casefold() in only]

    def check_runnable(self) -> None:
        if self.evaluation.data:
            self.evaluation.data.check_runnable()

    def import_functions(self) -> None:
        """A misspelt function is reported before Prefect starts and before a judge is paid."""

        async def import_each() -> None:
            for role, spec in (("agent", self.agent), ("scorer", self.evaluation.scorer)):
                if spec and spec.kind == "function":
                    async with hosted(spec, role):
                        pass

        asyncio.run(import_each())

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> AgentResult:
        facts = self.facts(log)
        if not error:
            return finished(facts)
        if error.code == "RUN_INTERRUPTED" and "ask" not in facts.phases:  # each stage signs such a draft
            facts.cases = facts.cases[:DRAFTED_CASES]
        if "ask" in facts.phases and (self.agent or self.local.replay):
            facts.warnings.append(f"To go on from its answers, add to its command: --resume {log.identity.id}")
        return rejected(facts, error)

    def facts(self, log: EvidenceLog) -> AgentFacts:
        """None of them holds a secret."""
        request, local, identity = self.request, self.local, log.identity
        versions, source = dict(identity.versions), local.rescore or local.resume
        if self.evaluation.judge or (self.agent and self.agent.kind == "model"):
            versions["pydantic-ai"] = version("pydantic-ai-slim")
        if self.evaluation.party.match in ("auto", "number", "math") and is_installed():
            versions["math-verify"] = version("math-verify")
        if local.rescore:
            command = rescore_command(local.rescore.run.id, request, local.judge, local.options, local.undecided)
        else:
            agent = local.replay or local.agent
            command = run_command(str(local.cases or request.cases), request, agent, local.judge, local.options)
        return AgentFacts(
            run=AgentRunInfo(
                **identity.model_dump(exclude={"versions"}),
                versions=versions,
                label=request.label,
                repeats=request.repeats,
                max_repeats=request.most_repeats,
                concurrency=local.rescore.run.concurrency if local.rescore else request.lanes,
                timeout=request.time_limit,
                min_accuracy=request.min_accuracy,
                answers_from=source and source.run.id,
            ),
            agent=self.agent_party,
            evaluator=self.evaluation.party,
            suite=self.suite,
            system=log.system,
            phases=dict(log.stages[""]),
            attempts=log.all(Attempt),
            cases=self.chosen(),
            command=self.scrub(command),
            warnings=list(self.warnings),
        )


def plan_rescore(earlier: AgentResult, choices: dict[str, Any], local: Unregistered) -> AgentPlan:
    run, suite = earlier.run, BENCHMARKING if earlier.evaluator.kind == "artifacts" else registry.UNREGISTERED
    kept = {"label": run.label, "min_accuracy": run.min_accuracy, "timeout": run.timeout, "cases": suite}
    request = kept | {name: value for name, value in choices.items() if value is not None}
    request |= {"agent": registry.UNREGISTERED, "repeats": run.repeats, "max_repeats": run.repeats}
    return AgentPlan(request, replace(local, rescore=earlier))


def _load_cases(request: AgentRequest, local: Unregistered) -> tuple[Suite, list[Case], CaseOptions, list[str]]:
    options, left_out = local.options, []
    if earlier := local.rescore:
        rubric = {"rubric": options.rubric} if options.rubric else {}
        cases = [case if case.rubric else case.model_copy(update=rubric) for case in earlier.cases]
        return earlier.suite, cases, options, [f"The answers are those of run {earlier.run.id}, graded again."]
    if request.cases == BENCHMARKING:
        cases, warnings = _benchmarking_cases()
    else:
        file = registry.CasesFile(path=local.cases) if local.cases else registry.cases_file(request.cases)
        options = file.options.overridden_by(options)
        reading = options.model_copy(update={"match": request.match or options.match})
        cases, warnings = read_cases(file.path, local.replay.reading(reading) if local.replay else reading, left_out)
    name = local.cases.name if local.cases else request.cases
    return Suite(name=name, total=len(cases), left_out=left_out), cases, options, warnings


def _check_ids(wanted: list[str], cases: list[Case]) -> None:
    ids = {case.id.casefold(): case.id for case in cases}
    for name in wanted:
        if name.casefold() not in ids:
            raise unknown("case", name, get_close_matches(name, ids.values(), n=20, cutoff=0))


def _benchmarking_cases() -> tuple[list[Case], list[str]]:
    from ....agents.suites import benchmarking

    try:
        make_plan({"benchmark": "tpcds"}).check_runnable()
    except BenchgateError as error:
        if error.code == "KIT_MISSING":
            return benchmarking.cases(), []
    kept = [case for case in benchmarking.cases() if case.id != "missing-kit"]
    return kept, ["The TPC-DS kit is not missing here, so the case missing-kit was left out."]
