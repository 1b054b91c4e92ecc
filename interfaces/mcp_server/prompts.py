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
    "baseline": "The id of the earlier run.",
    "goal": "What the user wants to find out.",
}
DEFAULT_RUN = {"benchmark": "tpch", "scale_factor": "1"}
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
            "Call `run_benchmark` with the same arguments, then `get_run` with wait_seconds until the run ends.",
            "Report the status, the five verdicts and every warning. Quote a metric only if the status is qualified, "
            "and then with its label. Never compute one yourself.",
        ),
    ),
    "analyze_results": Prompt(
        "Explain where a run's time went.",
        {"run_id": "latest"},
        (
            "Call `get_run` for {run_id} with the details queries, platform and deviations.",
            "Read the verdicts and warnings first: they limit what may be concluded.",
            "Name the slowest queries, and those whose coefficient of variation is above 0.1.",
            "Read the slowest with `get_query`, and say which operations they stress. Mark guesses as guesses.",
        ),
    ),
    "compare_platforms": Prompt(
        "Compare engines on equal terms.",
        {"platforms": None, **DEFAULT_RUN},
        (
            "Call `list_platforms`. For any of {platforms} that cannot run here, give the user its install command.",
            "Call `run_benchmark` for {benchmark} at scale {scale_factor} on the first, and wait with `get_run`.",
            "Run each of the others with the same arguments and the first run's seed.",
            "Compare only runs that passed every gate. Show each one's spread, version and deviations, and rank two "
            "engines only if the gap is several times their spread.",
        ),
    ),
    "detect_regression": Prompt(
        "Check whether an engine has become slower.",
        {"baseline": None},
        (
            "Call `get_run` for {baseline} with the details platform, system and queries.",
            "Repeat its benchmark, scale, settings and seed on the candidate with `run_benchmark`.",
            "Runs made at different times only raise suspects, because machines drift. To confirm one, run the old "
            "version (platform_version) and the new in turn, at least five times each, with one seed for each pair.",
            "Report a regression only if the candidate is slower in every pair. Otherwise say inconclusive.",
        ),
    ),
    "diagnose_failure": Prompt(
        "Find out why a run was rejected.",
        {"run_id": "latest"},
        (
            "Call `get_run` for {run_id} with the detail evidence. `list_runs` shows whether others failed alike.",
            "Follow the error's category. CLIENT: correct the request. PLATFORM: stop, and give the user the command. "
            "EXECUTION: retry only if the action says that it can help. SERVER: point the user to the log.",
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
    "tune_platform": Prompt(
        "Try an engine's settings, one at a time.",
        {"platform": "duckdb", **DEFAULT_RUN},
        (
            "Call `list_platforms` for the settings that {platform} allows.",
            "Call `run_benchmark` for {benchmark} at scale {scale_factor} with no settings, and wait with `get_run`.",
            "Change one setting for each further run, with the first run's seed. Keep a change only if the gain is "
            "several times the spread.",
            "Confirm the best settings against the defaults with a new seed, and report every setting tried.",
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
