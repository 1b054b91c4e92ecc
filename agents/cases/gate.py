"""The gate for cases: no blanks, no duplicates and no contradictions."""

from typing import Any

import polars as pl

from ...contracts.errors import ClientError
from ...reference.lean_pandera import SchemaErrors, ValidationDepth, config_context, pandera
from ..records import Case
from ..words import folded
from .repeats import comparable_answer, comparable_task

TEXTS = pl.List(pl.String)
COLUMNS = (
    {"id": pl.String, "question": pl.String}
    | dict.fromkeys(("expected", "wrong", "must_call", "must_not_call"), TEXTS)
    | {"rubric": pl.String}
)


def _filled(column: str) -> pl.Expr:
    return ~pl.col(column).list.contains("")


def _apart(one: str, other: str) -> pl.Expr:
    return pl.col(one).list.set_intersection(other).list.len() == 0


RULES = {
    "the question is blank": pl.col("question") != "",
    "there is no expected answer": (pl.col("expected").list.len() > 0) | (pl.col("rubric") != ""),
    "an expected answer is blank": _filled("expected"),
    "a wrong answer is blank": _filled("wrong"),
    "a tool's name is blank": _filled("must_call") & _filled("must_not_call"),
    "the id is a duplicate of {id}": pl.col("id").is_first_distinct(),
    "the question is a duplicate of {question}": pl.col("question").is_first_distinct() | (pl.col("question") == ""),
    "an answer is both expected and wrong": _apart("expected", "wrong"),
    "a tool is both required and forbidden": _apart("must_call", "must_not_call"),
}
SCHEMA = pandera.DataFrameSchema(
    {name: pandera.Column(kind) for name, kind in COLUMNS.items()},
    checks=[
        pandera.Check(lambda cases, rule=rule: cases.lazyframe.select(rule), error=problem)
        for problem, rule in RULES.items()
    ],
)


def flaws(cases: list[Case]) -> list[tuple[int, str]]:
    """The position of each case that breaks a rule, and the rule. Of duplicates, the first is sound."""
    rows = [_comparable(case) for case in cases]
    try:
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            SCHEMA.validate(pl.DataFrame(rows, COLUMNS), lazy=True)
    except SchemaErrors as failures:
        errors: list[Any] = failures.schema_errors
        broken = sorted(
            (at, error.check.error) for error in errors for at in error.check_output.to_series().not_().arg_true()
        )
        first = {
            key: {row[key]: case.place for row, case in zip(rows[::-1], cases[::-1], strict=True)}
            for key in ("id", "question")
        }
        return [(at, problem.format(**{key: first[key][rows[at][key]] for key in first})) for at, problem in broken]
    return []


def check_cases(cases: list[Case], source: str) -> None:
    if problems := [f"{cases[at].place}: {problem}" for at, problem in flaws(cases)]:
        more = f"; and {len(problems) - 5:,} more" if len(problems) > 5 else ""
        raise ClientError(
            "VALIDATION_INVALID_CASES",
            f"{source}, {'; '.join(problems[:5])}{more}.",
            "A case is incomplete, was pasted twice, or contradicts itself. Case, accents and punctuation are ignored.",
            "Give each case its own question and id, and an expected answer that is not also among the wrong ones.",
            field="cases",
            problems=problems[:100],
        )


def _comparable(case: Case) -> dict[str, Any]:
    return {
        "id": folded(case.id),
        "question": comparable_task(case) if folded(case.question).rstrip("?.! ") else "",
        "rubric": case.rubric,
        "expected": list(map(comparable_answer, case.expected)),
        "wrong": list(map(comparable_answer, case.wrong)),
        "must_call": [name.casefold() for name in case.must_call],
        "must_not_call": [name.casefold() for name in case.must_not_call],
    }
