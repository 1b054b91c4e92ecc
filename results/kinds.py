"""The kinds of result. Their modules are named, so that listing runs imports only records."""

import pkgutil
from typing import Any, NamedTuple


class Kind(NamedTuple):
    record: str  # the class
    verify: str  # the module with `checks`, and perhaps `derived_verdicts`
    compare: str | None = None  # the module with `compare`, and perhaps `likeness` for the dashboard


KINDS = {
    "benchmark": Kind("record:Result", "benchmark.verify_benchmark", "comparison.compare"),
    "comparison": Kind("comparison_record:ComparisonResult", "comparison.verify_comparison"),
    "regression": Kind("regression_record:RegressionResult", "regression.verify_regression"),
    "bisect": Kind("bisect.record:BisectResult", "bisect.derive"),
    "profile": Kind("profile.record:ProfileResult", "profile.derive"),
    "check": Kind("check.record:CheckResult", "check.verify_check", "check.compare"),
    "agent": Kind("agent_record:AgentResult", "agent.verify_agent", "agent.compare"),
}


def load(kind: str, part: str) -> Any:
    """`part` is a field of `Kind`. None if the kind has no such part."""
    return (name := getattr(KINDS[kind], part)) and pkgutil.resolve_name(f"{__package__}.{name}")
