"""Recorded replies find their cases, and published ones get their published figures."""

import asyncio
from collections import Counter
from contextlib import aclosing

import pytest
from scripted import case

from benchgate.agents.cases.files import read_cases
from benchgate.agents.cases.options import CaseOptions
from benchgate.agents.evaluators.base import graded
from benchgate.agents.evaluators.matches import Match
from benchgate.agents.replay import Replay
from benchgate.contracts.errors import ClientError

CASES = [case(f"{name}?").model_copy(update={"id": name.lower()}) for name in "AB"]


def replayed(tmp_path, name, text, labels=None):
    (path := tmp_path / name).write_text(text)
    attempts = Replay(str(path), labels).attempts(path, CASES, CaseOptions(), warnings := [])
    return sorted((each.case, each.reply.answer, each.label) for each in attempts), warnings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.jsonl", '{"question": "B?", "reply": "y"}\n{"question": "A?", "reply": "x"}'),
        ("r.jsonl", '{"id": "b", "prediction": "y"}\n{"id": "a", "prediction": "x"}'),
        ("r.jsonl", '{"answer": "z", "output": "x"}\n{"answer": "z", "output": "y"}'),
        ("r.csv", "id,Response\nb,y\na,x\n"),
        ("r.csv", "prompt,answer\nA?,x\nB?,y\n"),
        ("r.json", '{"b": "y", "a": "x"}'),
        ("r.json", '{"B?": "y", "A?": "x"}'),
        ("r.json", '["x", "y"]'),
    ],
)
def test_replies_find_their_cases_by_question_id_or_order(tmp_path, name, text):
    assert replayed(tmp_path, name, text) == ([("a", "x", None), ("b", "y", None)], [])


def test_several_replies_are_repeats_and_strays_are_counted(tmp_path):
    found, [warning] = replayed(tmp_path, "r.csv", "id,reply,ok\na,1,TRUE\nb,2,0\na,3,\nb,,no\nc,5,1\n", "ok")
    assert found == [("a", "1", True), ("a", "3", None), ("b", "", False), ("b", "2", False)]
    assert "ignored: 1, the first at row 6" in warning


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"id": "a", "reply": "x"}\n{"id": "b", "reply": "x"}', "line 1 has no field 'ok'"),
        ('{"id": "a", "reply": "x", "ok": "so-so"}', "the label 'so-so'"),
        ('{"id": "z", "reply": "x", "ok": true}', "no reply belongs to a case"),
        ('{"id": "a", "reply": "x", "ok": true}\n{"id"', "line 2 is not valid JSON"),
    ],
)
def test_replies_that_cannot_be_read_are_an_input_error(tmp_path, text, problem):
    with pytest.raises(ClientError, match=problem):
        replayed(tmp_path, "r.jsonl", text, "ok")


def outcomes_and_labels(file, replay):
    cases, _ = read_cases(file, replay.reading(CaseOptions()))
    by_id, attempts = {each.id: each for each in cases}, replay.attempts(file, cases, CaseOptions(), [])

    async def grades():
        async with aclosing(Match()) as match:
            return [((await graded(match, by_id[a.case], a.reply, [])).outcome, a.label) for a in attempts]

    return Counter(asyncio.run(grades()))


def test_gemmas_replies_to_math_get_their_published_accuracy(oracles):
    found = outcomes_and_labels(oracles / "qa" / "math_l5_replies.jsonl", Replay("reply"))
    assert found["passed", None] / found.total() == pytest.approx(0.1942, abs=0.01)
    assert found["undecided", None] / found.total() < 0.05


def test_triviaqas_human_verdicts_are_in_the_range_with_few_false_grades(oracles):
    found = outcomes_and_labels(oracles / "qa" / "triviaqa_judged.jsonl", Replay("reply", "is_correct"))
    passed, right = found["passed", True] + found["passed", False], sum(n for (_, label), n in found.items() if label)
    assert passed <= right <= passed + found["undecided", True] + found["undecided", False]
    assert found["passed", False] + found["failed", True] < 0.01 * passed
