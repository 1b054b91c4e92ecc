"""Procedures for agents. Tools are named in backticks, and nothing else is."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...contracts.errors import invalid, unknown

ARGUMENTS = {
    "platform": "An engine, such as duckdb.",
    "platforms": "Engines, separated by commas.",
    "benchmark": "Such as tpch.",
    "scale_factor": "About 1 GB of data per unit.",
    "run_id": "A run's id, or latest.",
    "baseline": "An earlier run's id, or a platform such as duckdb@1.5.6.",
    "candidate": "Likewise, the later one.",
    "workload": "A registered workload, or a folder under the server's --root.",
    "folder": "Their data and SQL: a folder under the server's --root, or a registered workload.",
    "claim": "What they say that it shows.",
    "query": "The slow query's name.",
    "goal": "What the user wants to find out.",
}
DEFAULT_RUN = {"benchmark": "tpch", "scale_factor": "1"}
VERIFY = "Cite the id of each run that you quote. Call `verify_writeup` on your text, and correct it until it passes."
LONGEST_ARGUMENT = 500


@dataclass(frozen=True)
class Prompt:
    description: str
    arguments: Mapping[str, str | None]  # with their defaults; None if required
    steps: tuple[str, ...]


PROMPTS = {
    "benchmark_run": Prompt(
        "Run a benchmark and report it correctly.",
        {"platform": "duckdb", **DEFAULT_RUN},
        (
            "Call `plan_benchmark` for {benchmark} on {platform} at scale {scale_factor}. If there is an obstacle, "
            "or the run would be only a trial, tell the user. Do not substitute another request.",
            "Call `run_benchmark` with the same arguments, then `get_run` with wait_seconds 50 until the run ends.",
            "Report the status, the five verdicts and every warning. Quote a metric only if the status is qualified, "
            "and then with its label. Never compute one yourself.",
            VERIFY,
        ),
    ),
    "analyze_results": Prompt(
        "Explain where a run's time went.",
        {"run_id": "latest"},
        (
            "Call `verify_result` for {run_id}, then `get_run` with the details queries, platform and deviations.",
            "Read the verdicts and warnings first: they limit what may be concluded.",
            "Name the slowest queries, and those whose coefficient of variation is above 0.1.",
            "Read the slowest with `get_query` and `get_query_plan`, and say what they stress. Mark guesses as such.",
            VERIFY,
        ),
    ),
    "compare_platforms": Prompt(
        "Compare engines on equal terms.",
        {"platforms": None, **DEFAULT_RUN},
        (
            "Call `list_platforms`. For any of {platforms} that cannot run here, give the user its install command.",
            "Call `compare_platforms` with them for {benchmark} at scale {scale_factor}, and wait with `get_run`.",
            "Report the answer, each ratio of the ranking with its interval, and every warning and deviation. "
            "Platforms that share a rank, or have none, could not be told apart: say so, and do not order them.",
            "For single queries, give the platforms' run ids to `compare_runs`, and read plans with `get_query_plan`.",
            VERIFY,
        ),
    ),
    "detect_regression": Prompt(
        "Check whether an engine has become slower.",
        {"baseline": None, "candidate": "the same platform as it is installed now"},
        (
            "The baseline is {baseline}, and the candidate is {candidate}.",
            "If one is a run's id, check it with `verify_result`, and read its benchmark, scale, version and settings "
            "with `get_run`. `compare_runs` on stored runs only raises suspects, because machines drift.",
            "Call `check_regression` with both as platforms, such as duckdb@1.5.6, and wait with `get_run`.",
            "Report its finding as it is: slower, faster, no change or inconclusive, with the ratio and its interval.",
            "For each confirmed query, call `get_query_plan` and say how the two plans differ.",
            VERIFY,
        ),
    ),
    "diagnose_failure": Prompt(
        "Find out why a run was rejected.",
        {"run_id": "latest"},
        (
            "Call `get_run` for {run_id} with the detail evidence. `list_runs` shows whether others failed alike.",
            "Follow the error's category. CLIENT: correct the request. PLATFORM: stop, and give the user the command. "
            "EXECUTION: retry only if the action says that it can help. SERVER: point the user to the log.",
            "If the error's details say that it is resumable, call `resume_run` instead of starting a new run.",
            "For a wrong answer, show the row and both values, and read the SQL with `get_query`.",
            "Never drop a failing query, or look for a way around a gate, in order to get a number.",
        ),
    ),
    "plan_benchmark": Prompt(
        "Choose a benchmark and scale for a goal.",
        {"goal": None},
        (
            "The user's goal: {goal}",
            "Call `list_benchmarks`, `list_platforms` and `system_profile`.",
            "Choose the closest workload, and a scale that earns a metric and is no larger than the one recommended.",
            "Check it with `plan_benchmark`. Give the user the request, its disk and memory, and what it cannot show.",
        ),
    ),
    "speed_up_query": Prompt(
        "Make a slow query faster, and show that its answer stays the same.",
        {"workload": None, "query": "the slowest query", "platform": "the workload's source engine"},
        (
            "Call `run_benchmark` for {workload} on {platform}, and wait with `get_run` and the detail queries.",
            "For {query}, read the SQL with `get_query`, and find its slowest operator with `profile_query`.",
            "Make one change that spares that operator, in the workload's folder: a rewrite in variants/NAME/QUERY.sql "
            "with the same parameters, or an index in variants/NAME/design/PLATFORM.sql. If you cannot write there, "
            "give the user the file. Never edit the original query, the schema or the data.",
            "Call `try_variant` with that variant, and wait with `get_run`.",
            "REWRITE_CHANGES_ANSWER means that the rewrite is wrong. Read the counterexample in the error's details, "
            "and correct the rewrite. If it names a constraint, ask the user whether that always holds.",
            "Report the answer as it is, with its interval, and every variant that you tried. Claim a gain only if the "
            "finding is faster. Do not try the same change again in the hope of another verdict: tries are counted.",
            VERIFY,
        ),
    ),
    "judge_benchmark": Prompt(
        "Judge someone else's benchmark by five checks: data, answers, parameters, repeats and metric.",
        {"folder": None, "claim": "the one that they publish", "benchmark": "tpch"},
        (
            "Their claim is: {claim}. Their data and SQL are in {folder}. Read their scripts, but do not run them or "
            "edit their files. Give each check a verdict: passed, failed, or could not be checked.",
            "Data. If they say that it is {benchmark}, call `check_data` on the folder of its tables, and report what "
            "differs from the official data. Call `check_workload` for the rows and types of any other.",
            "Answers. Call `check_engine` with their folder as the benchmark, for each engine that they name. The time "
            "of a wrong or empty answer counts for nothing. Hold their SQL against `get_query` for {benchmark}.",
            "Parameters. See whether their script repeats one text, which a cache can answer. `run_benchmark` on their "
            "folder tests for that: read its verdict on filter variation in `get_run`.",
            "Repeats. See whether they warm up, repeat each query and give a spread. Call `compare_platforms` on their "
            "folder: a gap that it cannot rank is no finding. Set its ratio and interval beside theirs.",
            "Metric. A name such as QphH@Size needs the official data, every query and the whole protocol. "
            "`plan_benchmark` with their scale and queries says whether these could earn it.",
            VERIFY,
        ),
    ),
    "tune_platform": Prompt(
        "Try an engine's settings, one at a time.",
        {"platform": "duckdb", **DEFAULT_RUN},
        (
            "Call `list_platforms` for the settings that {platform} allows.",
            "Call `check_regression` for {benchmark} at scale {scale_factor}, with {platform} as the baseline and one "
            "changed setting as the candidate, such as {platform}:threads=2. Wait with `get_run`.",
            "Keep a change only if the finding is faster, and try the next on top of it.",
            "Confirm the best settings against the defaults once more, and report every setting tried.",
            VERIFY,
        ),
    ),
}


def render(name: str, given: Mapping[str, str]) -> str:
    if name not in PROMPTS:
        raise unknown("prompt", name, PROMPTS)
    prompt = PROMPTS[name]
    for argument in given.keys() - prompt.arguments.keys():
        raise unknown("argument", argument, prompt.arguments)
    values = {argument: given.get(argument) or default for argument, default in prompt.arguments.items()}
    for argument, value in values.items():
        if value is None or len(value) > LONGEST_ARGUMENT:
            raise invalid(
                argument, f"{argument} is required, in up to {LONGEST_ARGUMENT} characters.", ARGUMENTS[argument]
            )
    return "\n".join(f"{number}. {step.format(**values)}" for number, step in enumerate(prompt.steps, 1))
