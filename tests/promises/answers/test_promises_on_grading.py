"""An agent's accuracy counts only what the evaluator can stand behind."""

import json
import shlex

import pytest
from helpers import cli, cli_json
from scripted import carefully, judging, result_of, serving_model

from benchgate.agents.evaluators import formulas
from benchgate.results.agent.compare import compare

pytestmark = pytest.mark.slow

BOT = """import json
def answer(question):
    print(question, file=open('asked', 'a'))
    return json.load(open('replies.json'))[question]
def holds(case, answer):
    return any(each in answer for each in case['expected'])
"""
AGENT = ("--agent", "bot:answer", "--concurrency", "1")
PORTS = [
    ("Where was the Tern built?", "Govan", "In Govan."),
    ("Where is the pump?", "beneath the wheelhouse", "It sits under the wheelhouse."),
    ("Where does she lie?", "Leith", "In Oban."),
    ("Who owns her?", "Ada", "It is not Ada."),
]


@pytest.fixture
def run(home, tmp_path):
    """Runs cases that are each a question, its answer, the agent's reply, and perhaps a label."""

    def run(rows, *options, exit_code=0):
        lines = [json.dumps(dict(zip(("question", "answer", "said", "ok"), row, strict=False))) for row in rows]
        (tmp_path / "cases.jsonl").write_text("\n".join(lines))
        (tmp_path / "replies.json").write_text(json.dumps({row[0]: row[2] for row in rows}))
        (tmp_path / "bot.py").write_text(BOT)
        return verified(cli_json("agent", "run", "cases.jsonl", *options, cwd=tmp_path, exit_code=exit_code))

    return run


def verified(result):
    assert "run" not in result or cli_json("verify", result["run"]["id"])["verified"]
    return result


def judge_that_knows_paraphrases(seen):
    def rule(answer, right):
        seen.append(answer)
        return answer in right or (carefully(answer, ["under"]) and "wheelhouse" in right[0])

    return serving_model(judging(rule))


def test_151_a_reply_that_only_holds_the_expected_answer_does_not_pass(run):
    rows = [
        ("Is the galley open?", True, "Yes and no."),
        ("How long is the boom?", "6", r"\boxed{6\sqrt{2}}"),
        ("Which is older, Leith or Bergen?", "Leith", "Bergen is older than Leith."),
        ("How many crates?", "12", '```json\n{"reasoning": "A layer has 12.", "answer": "24"}\n```'),
        ("At what angle is it?", r"\frac{\pi}{5}", r"It is $0.2\pi$."),
    ]
    result = run(rows, *AGENT)
    assert result["status"] == "qualified"
    assert [each["passed"] for each in result["summary"]["per_case"]] == [0, 0, 0, 0, 3]


def test_152_undecided_answers_give_a_range_that_a_judge_settles_without_the_agent(run, tmp_path):
    result = run(PORTS, *AGENT, "--min-accuracy", "0.5", exit_code=1)
    summary, asked, seen = result["summary"], (tmp_path / "asked").read_text(), []
    assert (result["status"], summary["accuracy"], summary["undecided"]) == ("trial", 0.25, 6)
    assert summary["unscored_range"] == {"low": 0.25, "high": 0.75}
    command = next(each for each in result["warnings"] if "rescore" in each).partition(": ")[2]
    assert command in map(str.strip, cli("show", result["run"]["id"]).stdout.splitlines())
    with judge_that_knows_paraphrases(seen) as url:
        settled = verified(cli_json(*shlex.split(command)[1:], "--judge-url", url))
    assert (settled["status"], settled["summary"]["accuracy"], settled["summary"]["undecided"]) == ("qualified", 0.5, 0)
    assert (tmp_path / "asked").read_text() == asked and not {"In Govan.", "It is not Ada."} & set(seen[-6:])
    assert seen.count("In Oban.") == 3 and "Govan" not in seen


def test_153_an_evaluator_that_passes_a_hedge_is_refused_and_a_lazy_agent_is_shown_up(run):
    error = run(PORTS, *AGENT, "--scorer", "bot:holds", exit_code=4)["error"]
    assert (error["code"], list(error["details"]["misgraded"])) == ("EVALUATOR_NOT_QUALIFIED", ["hedged"])
    names = ["oak", "oak", "ash", "elm", "fir"]
    result = run([(f"Wood {n}?", name, " ".join(names)) for n, name in enumerate(names)], *AGENT)
    assert result["summary"]["baseline"] == {"answer": "oak", "accuracy": 0.4}
    assert result["status"] == "trial" and "one and the same reply" in result["trial_reasons"][0]


def test_154_a_replay_says_that_it_is_one_and_measures_a_match_or_a_judge(run):
    rows = [(*row, label) for row, label in zip(PORTS, (False, True, False, True), strict=True)]
    by_match = run(rows, "--replies", "said", "--labels", "ok")
    with judge_that_knows_paraphrases([]) as url:
        by_judge = run(rows, "--replies", "said", "--labels", "ok", "--judge", "scripted", "--judge-url", url)
    counts = ("agreed", "false_passes", "false_failures", "undecided")
    assert [by_match["summary"]["agreement"][name] for name in counts] == [0, 1, 1, 2]
    assert [by_judge["summary"]["agreement"][name] for name in counts] == [3, 0, 1, 0]
    assert (by_match["agent"]["kind"], by_match["summary"]["latency_ms"]) == ("replay", None)
    assert any("replay" in warning for warning in by_match["warnings"])
    from_file = run(rows, "--replies", "replies.json")
    [difference] = cli_json("compare", by_match["run"]["id"], from_file["run"]["id"])["differences"]
    assert difference["verdict"] == "no change"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("~~~", "111", "inconclusive"),
        ("111", "~~~", "inconclusive"),
        ("000", "~~~", "inconclusive"),
        ("00~", "111", "better"),
        ("111", "00~", "worse"),
        ("1~~", "1~~", "no change"),
    ],
)
def test_155_no_comparison_rests_on_undecided_answers(home, before, after, verdict):
    runs = [result_of(dict.fromkeys("abcdefghij", each), max_repeats=3) for each in (before, after)]
    [difference] = compare(runs).differences
    assert difference.verdict == verdict
    assert (difference.interval.low <= 0 <= difference.interval.high) == (verdict not in ("better", "worse"))


def test_156_formulas_without_their_library_stop_the_run(run, monkeypatch, tmp_path):
    monkeypatch.setattr(formulas, "find_spec", lambda name: None)
    error = run([("What angle?", r"\pi", "3")], *AGENT, exit_code=3)["error"]
    assert error["code"] == "MATH_NOT_INSTALLED" and "math" in error["action"] and not (tmp_path / "asked").exists()
