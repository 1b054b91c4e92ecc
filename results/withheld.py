"""What results have left at home since method version 3, and what stands in for it.

That is a registered platform's values, a workload's plans, and the SQL that an engine's message quotes.
"""

import json
import re
from typing import Any

from ..contracts.redaction import HIDDEN, shared_statement, shared_value, without_parts

SINCE_METHOD_VERSION = 3
QUOTES_THE_ENGINE = ("QUERY_FAILED", "SECOND_ENGINE_FAILED", "STARTUP_SQL_FAILED", "ENGINE_FAILED")
QUOTED_SQL = re.compile(r"\n.*|(?<=In scope ).*|(?<=')[^'\n]+(?=')", re.DOTALL)
NO_PLAN = "The engine gave no plan"
WITHHELD = "Kept in the home folder"  # stands for a plan that quotes a user's own SQL
# What differs between two explanations of one plan: ids, estimates and folders.
INCIDENTAL = re.compile(r"[0-9a-f-]{32,36}|#\d+L?|\b(plan_)?id=#?\d+|\(cost=[^)]*\)|\bfile:[^\]]*")


def same_plans(plans: dict[str, str]) -> bool:
    texts = {INCIDENTAL.sub("", plan) for plan in plans.values()}
    return len(plans) > 1 and len(texts) == 1 and not texts.pop().startswith(NO_PLAN)


def withheld_plans(plans: dict[str, str]) -> dict[str, str]:
    """Stand-ins, which still tell whether each side has a plan, and whether the two are the same."""
    same = same_plans(plans)
    return {
        side: f"{NO_PLAN}." if plan.startswith(NO_PLAN) else f"{WITHHELD}: plan {1 if same else number}."
        for number, (side, plan) in enumerate(plans.items(), 1)
    }


def are_withheld(plans: dict[str, str]) -> bool:
    return any(plan.startswith(WITHHELD) for plan in plans.values())


def withheld(document: dict[str, Any], *, keep_plans: bool = False) -> dict[str, Any]:
    """An earlier result without it. No figure changes. The copy keeps the signature, which no longer fits it."""
    if document.get("method_version", 1) >= SINCE_METHOD_VERSION:
        return document
    text = json.dumps(document)
    is_workload = '"workload": {' in text or document.get("scaled") is False
    if not (is_workload or '"registered": {' in text):
        return document
    secrets: list[str] = []
    messages: list[str] = []

    def hide(value: str) -> str:
        secrets.append(value)
        return HIDDEN

    def note(part: dict[str, Any]) -> dict[str, Any]:
        if isinstance(own := part.get("registered"), dict):
            for field in ("native_settings", "environment"):
                own[field] = {name: shared_value(name, value, hide) for name, value in own[field].items()}
            own["startup_sql"] = [shared_statement(sql, hide) for sql in own["startup_sql"]]
            live = part["settings"].items()
            part["settings"] = {n: own["native_settings"].get(n) or without_parts(v, secrets) for n, v in live}
        if part.get("code") in QUOTES_THE_ENGINE:
            messages.extend(part[field] for field in ("message", "detail", "cause") if part.get(field))
            messages.extend(part.get("details", {}).get("failed_queries", {}).values())
        return part

    text = json.dumps(json.loads(text, object_hook=note))
    for message in sorted(messages, key=len, reverse=True):  # verdicts and summaries repeat them
        shared = without_parts(QUOTED_SQL.sub(HIDDEN, message) if is_workload else message, secrets)
        text = text.replace(json.dumps(message)[1:-1], json.dumps(shared)[1:-1])
    copy = json.loads(text)
    if is_workload and "plans" in copy and not keep_plans:
        copy["plans"] = {query: withheld_plans(sides) for query, sides in copy["plans"].items()}
    return copy
