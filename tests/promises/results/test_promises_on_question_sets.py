"""An agent's accuracy is qualified only if its replies and its cases were whole."""

import json
import sqlite3
from contextlib import closing

import pytest
from helpers import cli_json
from scripted import completion, serving_json

pytestmark = pytest.mark.slow


def write_lines(path, cases):
    path.write_text("\n".join(map(json.dumps, cases)))


def is_verified(result):
    return cli_json("verify", result["run"]["id"])["verified"]


def test_157_a_reply_that_was_cut_off_is_not_a_wrong_answer(home, tmp_path):
    def respond(body, _):
        reply = completion("It is 4" if "Short" in body["messages"][-1]["content"] else "First, 1 + ")
        reply["choices"][0]["finish_reason"] = "stop" if "Short" in body["messages"][-1]["content"] else "length"
        limits.add(body["max_tokens"])
        return reply

    limits = set()
    write_lines(tmp_path / "a.jsonl", [{"question": "Short?", "answer": "4"}, {"question": "Long?", "answer": "5"}])
    with serving_json(respond) as url:
        command = ("agent", "run", "a.jsonl", "--model", "local", "--base-url", url, "--max-tokens", "8")
        result = cli_json(*command, cwd=tmp_path)
        nothing = cli_json(*command, "--only", "case-2", cwd=tmp_path, exit_code=4)
    assert (result["status"], result["summary"]["failed"], result["summary"]["truncated"]) == ("trial", 0, 3)
    assert "3 replies were truncated" in result["trial_reasons"] and is_verified(result)
    assert (nothing["error"]["code"], limits) == ("REPLIES_TRUNCATED", {8})


def test_158_odd_cases_are_named_and_over_one_percent_make_a_trial(home, tmp_path):
    (tmp_path / "bot.py").write_text("def answer(question):\n    return question.split()[-1]\n")
    for sound, status in ((99, "qualified"), (9, "trial")):
        cases = [{"question": f"Say {number}", "answer": number} for number in range(sound)]
        write_lines(tmp_path / "a.jsonl", [{"question": "Say nothing", "answer": None}, *cases])
        result = cli_json("agent", "run", "a.jsonl", "--agent", "bot:answer", "--concurrency", "1", cwd=tmp_path)
        assert (result["status"], result["summary"]["accuracy"]) == (status, 1)
        assert "1 case was left out: line 1 (there is no expected answer)." in result["warnings"]
    assert is_verified(result)


def test_159_a_query_that_is_right_only_on_this_data_shows_beside_the_execution_accuracy(home, tmp_path):
    (file := tmp_path / "dev_databases" / "fleet" / "fleet.sqlite").parent.mkdir(parents=True)
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("create table barge (name text, tons int); insert into barge values ('Tern', 9)")
    before, heavy = file.read_bytes(), 'SELECT count(*) FROM barge WHERE tons > 5 AND name <> "Skua"'
    replies = [
        "select count(1) from barge where name <> 'Skua' and tons >= 6",
        "select count(*) from barge",
        "select 0",
        "delete from barge returning 1",
    ]
    cases = [{"db_id": "fleet", "question": each, "evidence": "Heavy is over 5.", "SQL": heavy} for each in replies]
    (tmp_path / "dev.json").write_text(json.dumps([*cases, cases[0] | {"question": "Odd?", "SQL": "SELECT nom"}]))
    command = ("agent", "run", "dev.json", "--command", "tail -n 1", "--concurrency", "1")
    result = cli_json(*command, cwd=tmp_path)
    assert (result["summary"]["accuracy"], result["summary"]["generated"]["accuracy"]) == (0.5, 0.25)
    assert result["cases"][0]["passage"] == "CREATE TABLE barge (name text, tons int);\n\nHeavy is over 5."
    assert [each["place"] for each in result["suite"]["left_out"]] == ["case 5"]
    assert is_verified(result) and file.read_bytes() == before
