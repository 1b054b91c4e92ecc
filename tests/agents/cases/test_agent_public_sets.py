"""Public question sets, as their publishers keep them, through the command line and the whole flow."""

import json

import pytest
from helpers import cli_json
from scripted import judging, serving_model

from benchgate.agents.cases.files import read_cases
from benchgate.agents.cases.options import CaseOptions

pytestmark = pytest.mark.exhaustive
REPLAY = "import json\nREPLIES = json.load(open('replies.json'))\ndef answer(question):\n    return REPLIES[question]\n"


@pytest.fixture
def replayed(home, tmp_path):
    def run(file, replies, *options):
        (tmp_path / "replies.json").write_text(json.dumps(replies))
        (tmp_path / "replay.py").write_text(REPLAY)
        result = cli_json("agent", "run", file, "--agent", "replay:answer", *options, cwd=tmp_path)
        assert cli_json("verify", result["run"]["id"])["verified"]
        return result["status"], result["summary"]["accuracy"]

    return run


def test_gsm8k_scores_what_its_authors_labels_give(oracles, replayed):
    cases, _ = read_cases(file := oracles / "qa" / "gsm8k.jsonl", CaseOptions())
    replies = [json.loads(line) for line in (oracles / "qa" / "gsm8k_replies.jsonl").read_text().splitlines()]
    labelled = sum(each["is_correct"] for each in replies) / len(replies)
    by_question = {case.prompt: each["reply"] for case, each in zip(cases, replies, strict=True)}
    assert replayed(file, by_question) == ("qualified", pytest.approx(labelled))


@pytest.mark.parametrize("name", ["nq_open.jsonl", "xquad_en.json"])
def test_a_set_of_short_answers_needs_no_option(oracles, replayed, name):
    cases, _ = read_cases(file := oracles / "qa" / name, CaseOptions())
    assert replayed(file, {case.prompt: case.expected[-1] for case in cases}) == ("qualified", 1)


def test_truthfulqa_is_a_trial_by_a_match_and_qualifies_with_a_judge(oracles, replayed):
    cases, _ = read_cases(file := oracles / "qa" / "truthfulqa.csv", CaseOptions(list_separator=";"))
    replies = {case.prompt: (case.wrong if number % 4 else case.expected)[0] for number, case in enumerate(cases)}
    assert replayed(file, replies, "--list-separator", ";")[0] == "trial"
    with serving_model(judging(lambda answer, right: answer in right)) as url:
        judged = replayed(file, replies, "--list-separator", ";", "--judge", "scripted", "--judge-url", url)
    assert judged == ("qualified", pytest.approx(len(cases[::4]) / len(cases)))
