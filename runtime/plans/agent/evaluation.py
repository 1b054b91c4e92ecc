"""Which evaluator grades a run, as its request and its cases' options decide."""

from dataclasses import dataclass, replace
from pathlib import Path

from ....agents import registry
from ....agents.cases.options import CaseOptions
from ....agents.evaluators.formulas import check_installed
from ....agents.evaluators.matches import fitting_match
from ....agents.evaluators.sql import QUERY_START
from ....agents.evaluators.sqlite_files import SUFFIXES, is_sqlite
from ....agents.matching.forms import match_for
from ....agents.records import Case
from ....agents.request import BENCHMARKING, MATCH, AgentRequest
from ....agents.targets.spec import FUNCTION, AgentSpec, Scrubber
from ....contracts.errors import ClientError, invalid, unknown
from ....contracts.workload import Folder
from ....reference.outline import find_outline
from ....results.agent_record import Party
from ....storage.names.workload_names import name_or_folder
from ..benchmark import Plan, make_plan


@dataclass(frozen=True, repr=False)
class Evaluation:
    party: Party
    judge: AgentSpec | None = None
    scorer: AgentSpec | None = None
    data: Plan | None = None  # of the run that would load the data on which SQL is graded
    sqlite: Path | None = None  # instead, the SQLite file or the folder of them


def choose_evaluator(
    request: AgentRequest,
    judge: AgentSpec | None,
    options: CaseOptions,
    cases: list[Case],
    *,
    artifacts: bool,
    file: Path | None,
) -> Evaluation:
    """A judge or a match in the request replaces what was registered with the cases."""
    judge = judge or _judge_named(request.judge)
    if artifacts:
        if judge or request.match or request.faithfulness or options != CaseOptions():
            message = (
                f"The {BENCHMARKING} suite grades artifacts, and takes no other evaluator and no option for cases."
            )
            raise invalid("judge", message, "Leave it out.")
        return Evaluation(Party(kind="artifacts", name="artifact check"))
    if request.faithfulness and not judge:
        raise invalid("judge", "Only a judge can check faithfulness.", "Add --judge PROVIDER:MODEL.")
    if judge and request.match:
        raise invalid("judge", "Both a judge and a match are named.", "Choose one of them.")
    if judge:
        judge.check()
        party = Party(kind="model", name=Scrubber(judge)(judge.label), faithfulness=request.faithfulness)
        return Evaluation(party, judge=judge)
    if (scorer := options.scorer) and not request.match:
        if not FUNCTION.fullmatch(scorer.target) or not scorer.folder.is_dir():
            message = "The scorer is not named as module:function, or its folder is gone."
            raise invalid("scorer", message, "Write it like --scorer checks:score.")
        return Evaluation(Party(kind="scorer", name=scorer.target), scorer=scorer)
    if options.rubric or any(case.rubric and not case.expected for case in cases):
        raise invalid("judge", "A match cannot grade by a rubric.", "Add --judge PROVIDER:MODEL, or a --scorer.")
    name, names_databases = request.match or options.match, any(case.database for case in cases)
    are_queries = names_databases and any(QUERY_START.search(each) for case in cases for each in case.expected)
    if name == "sql" or (not name and (are_queries or is_sqlite(Path(options.data or "")))):
        return _sql_match(options, names_databases=names_databases, file=file)
    if options.data and not request.match:
        raise invalid("data", "Only the SQL match uses --data.", "Add --match sql.")
    name = fitting_match(name, cases)
    if any(match_for(case, name) == "math" for case in cases):
        check_installed()
    is_default = name == "auto" or (name == "text" and fitting_match(None, cases) == name)
    return Evaluation(Party(kind="match", name=f"{'string' if is_default else name} match", match=name))


def settling(evaluation: Evaluation, earlier: Party) -> Evaluation:
    """The judge grades only what the earlier run's match left undecided."""
    if not evaluation.judge or evaluation.party.faithfulness:
        action = "Add --judge PROVIDER:MODEL, and leave --faithfulness out."
        raise invalid("undecided", "--undecided takes a judge, and no other option for grading.", action)
    name = f"{evaluation.party.name} after the {earlier.name.rpartition(' after the ')[2]}"
    return replace(evaluation, party=Party(kind="model", name=name, match=earlier.match))


def _sql_match(options: CaseOptions, *, names_databases: bool, file: Path | None) -> Evaluation:
    on_sqlite = Party(kind="match", name="SQL match on SQLite", match="sql")
    if names_databases and file and not options.data:
        return Evaluation(on_sqlite, sqlite=file.absolute().parent)
    if not options.data:
        action = "Add --data FILE.sqlite, --data ./FOLDER or --data tpch. For a deployment, give it to add-cases."
        raise invalid("data", "The SQL match needs data to run queries on.", action)
    path = Path(options.data)
    files = [each for suffix in SUFFIXES for each in path.rglob(f"*{suffix}") if is_sqlite(each)]
    if is_sqlite(path) or (names_databases and files):
        return Evaluation(on_sqlite, sqlite=path)
    try:
        data = _load_plan(options.data, options.scale, has_sqlite=bool(files))
    except ClientError:
        if len(files) == 1 or (names_databases and path.is_dir()):
            return Evaluation(on_sqlite, sqlite=files[0] if files else path)
        if path.is_file() or path.suffix in SUFFIXES:
            raise invalid("data", f"{path} is not a SQLite file.", "Name one, a folder or a benchmark.") from None
        raise
    name = f"SQL match on {data.outline.title}" + f" at scale {data.scale:g}" * data.outline.scaled
    return Evaluation(Party(kind="match", name=name, match="sql"), data=data)


def _load_plan(data: str, scale: str | None, *, has_sqlite: bool) -> Plan:
    """Beside a SQLite file, only queries show that a folder is a workload: its JSON may be the cases."""
    from ....workloads.folder import read_folder

    source = name_or_folder(data)
    is_folder = isinstance(source, Folder)
    outline = read_folder(Path(source), for_data=not has_sqlite) if is_folder else find_outline(source)
    request = {"benchmark": source, "scale_factor": scale or (0.01 if outline.scaled else 1)}
    return make_plan(request | {"platform": "duckdb", "phases": ["load"]}, outline=outline)


def _judge_named(name: str) -> AgentSpec | None:
    if name == MATCH:
        return None
    models = [each for each in registry.AGENTS.all_names() if registry.agent(each).kind == "model"]
    if name not in models:
        error = unknown("judge", name, [MATCH, *models])
        error.action += " On the command line, also PROVIDER:MODEL, or a model's name with --judge-url."
        raise error
    return registry.agent(name)
