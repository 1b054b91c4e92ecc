"""The kinds of result, and the class and functions of each. They are named, so listing runs imports only records."""

import pkgutil
from typing import Any

KINDS = {
    "benchmark": {
        "record": "record:Result",
        "checks": "benchmark.verify_benchmark:checks",
        "page": "benchmark.page:page",
        "rows": "benchmark.page:rows",
        "facts": "benchmark.facts:facts_of",
        "unconfirmed": "benchmark.confirmation:unconfirmed_in",
        "derived_verdicts": "benchmark.verify_benchmark:derived_verdicts",
        "compare": "comparison.shared_queries:compare_stored",
        "likeness": "comparison.likeness:likeness",
    },
    "comparison": {
        "record": "comparison_record:ComparisonResult",
        "checks": "comparison.verify_comparison:checks",
        "page": "comparison.page:page",
        "rows": "comparison.page:rows",
        "summary_page": "comparison.page:summary_page",
        "summary_rows": "comparison.page:summary_rows",
    },
    "regression": {
        "record": "regression_record:RegressionResult",
        "checks": "regression.verify_regression:checks",
        "page": "regression.page:page",
        "rows": "regression.page:rows",
    },
    "bisect": {
        "record": "bisect.record:BisectResult",
        "checks": "bisect.derive:checks",
        "page": "bisect.page:page",
        "rows": "bisect.page:rows",
    },
    "profile": {
        "record": "profile.record:ProfileResult",
        "checks": "profile.verify_profile:checks",
        "page": "profile.page:page",
        "rows": "profile.page:rows",
    },
    "check": {
        "record": "check.record:CheckResult",
        "checks": "check.verify_check:checks",
        "page": "check.page:page",
        "rows": "check.page:rows",
        "derived_verdicts": "check.verify_check:derived_verdicts",
        "compare": "check.compare:compare",
    },
    "agent": {
        "record": "agent_record:AgentResult",
        "checks": "agent.verify_agent:checks",
        "page": "agent.page:page",
        "rows": "agent.page:rows",
        "compare": "agent.compare:compare",
        "likeness": "agent.compare:likeness",
    },
}


def load(kind: str, part: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{KINDS[kind][part]}")
