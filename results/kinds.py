"""The kinds of result, and the class and functions of each. They are named, so listing runs imports only records."""

import pkgutil
from typing import Any

KINDS = {
    "benchmark": {
        "record": "record:Result",
        "checks": "benchmark.verify_benchmark:checks",
        "derived_verdicts": "benchmark.verify_benchmark:derived_verdicts",
        "compare": "comparison.shared_queries:compare_stored",
        "likeness": "comparison.likeness:likeness",
    },
    "comparison": {
        "record": "comparison_record:ComparisonResult",
        "checks": "comparison.verify_comparison:checks",
    },
    "regression": {
        "record": "regression_record:RegressionResult",
        "checks": "regression.verify_regression:checks",
    },
    "bisect": {
        "record": "bisect.record:BisectResult",
        "checks": "bisect.derive:checks",
    },
    "profile": {
        "record": "profile.record:ProfileResult",
        "checks": "profile.verify_profile:checks",
    },
    "check": {
        "record": "check.record:CheckResult",
        "checks": "check.verify_check:checks",
        "derived_verdicts": "check.verify_check:derived_verdicts",
        "compare": "check.compare:compare",
    },
    "agent": {
        "record": "agent_record:AgentResult",
        "checks": "agent.verify_agent:checks",
        "compare": "agent.compare:compare",
        "likeness": "agent.compare:likeness",
    },
}


def load(kind: str, part: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{KINDS[kind][part]}")
