"""Question sets as their publishers keep them."""

import asyncio
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scripted import judging, serving_model, spec

from benchgate.agents.cases.files import read_cases
from benchgate.agents.cases.gate import check_cases
from benchgate.agents.cases.options import CaseOptions, field_pairs
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.judges import judge
from benchgate.agents.evaluators.matches import Match, fitting_match
from benchgate.agents.matching.forms import compared
from benchgate.agents.matching.text import expects_sentences
from benchgate.contracts.errors import ClientError


def read(tmp_path, content, *fields, name=None, **options):
    path = tmp_path / (name or ("a.csv" if isinstance(content, str) else "a.jsonl"))
    path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    cases, warnings = read_cases(path, CaseOptions(fields=field_pairs(fields), **options))
    check_cases(cases, path.name)
    return cases, warnings


@pytest.mark.parametrize(
    "content",
    [
        [{"question": "Q?", "answer": "oak"}],
        [{"question": "Q?", "question_id": 7, "question_type": "x", "idx": 1, "answers": ["oak"]}],
        [{"input": "Q?", "target": "oak", "metadata": {"a": [1]}}],
        [{"user_input": "Q?", "answer": "what the agent said", "ground_truth": "oak"}],
        [{"input": [{"role": "user", "content": "Q?"}], "ideal": "oak"}],
        [{"question": "Q?", "answers": {"text": ["oak", "oak"], "answer_start": [1, 1]}}],
        [{"question": "Q?", "answer": {"value": "oak", "aliases": ["oak"], "type": "x"}}],
        [{"vars": {"question": "Q?", "answer": "oak"}}],
        [{"examples": [{"input": "Q?", "target": "oak"}]}],
        [{"question": "Q?", "answer": "Think.\n#### oak"}],
        [{"question": "Q?", "expected": "oak", "wrong": "ash", "answer": "elm", "context": {"a": 1}, "options": "x|y"}],
        [{"question": "Q?", "expected": "oak", "wrong": "ash", "turns": 3}],
        "Our set\nQuestion;Correct Answer\nQ?;oak\n",
        "prompt,answers\nQ?,['oak']\n",
    ],
    ids=str,
)
def test_the_usual_names_and_shapes_give_the_same_case(tmp_path, content):
    [found], _ = read(tmp_path, content)
    assert (found.task, found.expected) == (("Q?",), ["oak"])


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": ["cork", "iron"], "answer": 1},
        {"choices": ["A. cork", "B. iron"], "answer": "(b)"},
        {"options": {"A": "cork", "B": "iron"}, "answer": "iron"},
        {"choices": {"text": ["cork", "iron"], "label": ["1", "2"]}, "answerKey": "2"},
        {
            "question": {"stem": "Q?", "choices": [{"text": "cork", "label": "A"}, {"text": "iron", "label": "B"}]},
            "answerKey": "B",
        },
        {"A": "cork", "B": "iron", "C": "", "answer": "B"},
        {"option1": "cork", "option2": "iron", "answer": "2"},
    ],
    ids=str,
)
def test_multiple_choice_becomes_letters(tmp_path, fields):
    cases, _ = read(tmp_path, [{"question": "Q?", **fields}])
    assert (cases[0].prompt, cases[0].expected, fitting_match(None, cases)) == ("Q?\nA) cork\nB) iron", ["B"], "choice")


@pytest.mark.parametrize(
    ("content", "fields", "complaint"),
    [
        (
            [{"frage": "Q?", "antwort": "oak"}],
            [],
            "no field for question or expected. The fields found are: frage, antwort",
        ),
        ([{"question": "Q?", "answer": "oak"}], ["passage=text"], "no column 'text' for passage"),
        ([{"question": "Q?", "answer": "oak", "wrnog": "ash"}], [], "Did you mean wrong"),
        ([{"question": "Q?", "answer": "oak"}], ["qestion=x"], "Did you mean question"),
        ("question,choices,answer\nQ?,x|y|z,1\n", [], "a position from 0 or a position from 1"),
        ("question,choices,answer\nQ?,x|y,E\n", [], "not one of its options"),
    ],
    ids=str,
)
def test_a_refusal_names_what_it_found(tmp_path, content, fields, complaint):
    with pytest.raises(ClientError) as refusal:
        read(tmp_path, content, *fields)
    assert complaint in f"{refusal.value.message} {refusal.value.action}"


def test_any_column_can_be_mapped_and_any_list_split(tmp_path):
    content = [{"Frage": "Q?", "gold": [{"name": "oak; ash"}], "gut": "oak; ash", "context": "x"}]
    [found], _ = read(
        tmp_path, content, "question=frage", "expected=gut", "wrong=gold.name", "passage=", list_separator=";"
    )
    assert (found.prompt, found.expected, found.wrong) == ("Q?", ["oak", "ash"], ["oak; ash"])


def test_semicolons_are_flagged_until_a_separator_is_named(tmp_path):
    found = [read(tmp_path, "question,answer\nQ?,oak; ash\n", list_separator=each)[0][0] for each in (None, ";", "|")]
    assert [(len(each.expected), each.unsplit) for each in found] == [(1, True), (2, False), (1, False)]


def test_squads_nesting_gives_each_question_its_passage_and_merges_repeats(tmp_path):
    def asked(*answers):
        return {"question": "Q?" if answers else "Why?", "answers": [{"text": each} for each in answers]}

    paragraphs = [
        {"context": "One.", "qas": [asked("oak"), asked("an oak"), asked()]},
        {"context": "Two.", "qas": [asked("ash")]},
    ]
    cases, warnings = read(tmp_path, [{"version": 2, "data": [{"title": "T", "paragraphs": paragraphs}]}])
    assert [(each.prompt, each.expected) for each in cases] == [
        ("One.\n\nQ?", ["oak", "an oak"]),
        ("Two.\n\nQ?", ["ash"]),
    ]
    assert "merged: case 2 repeats case 1" in warnings[0]


def test_a_rubric_holds_for_the_file_unless_a_case_has_its_own(tmp_path):
    content = "rubric: Be brief\ncases:\n- turns: [Hello, Who?]\n- question: Why?\n  rubric: Be kind\n"
    first, second = read(tmp_path, content, name="a.yaml")[0]
    assert (first.rubric, second.rubric, first.question, first.history[0].content) == (
        "Be brief",
        "Be kind",
        "Who?",
        "Hello",
    )


def test_parquet_is_read_like_any_other_format(tmp_path):
    columns = {"question": ["Q?"], "choices": [["cork", "iron"]], "answer": [0], "image": [b"\xff" * 30_000_000]}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    [found], warnings = read_cases(path)
    assert (found.expected, found.choices) == (["A"], ["cork", "iron"]) and "image" in warnings[-1]
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ClientError, match="not valid Parquet"):
        read_cases(path)


def qualified(path):
    cases, _ = read_cases(path)
    check_cases(cases, path.name)
    asyncio.run(qualify(Match(fitting_match(None, cases)), cases, 1, lambda *_: None))
    assert not expects_sentences(cases)
    return cases, lambda case, answer: compared(case, answer).outcome == "passed"


def test_gsm8ks_published_replies_get_their_authors_labels(oracles):
    cases, passes = qualified(oracles / "qa" / "gsm8k.jsonl")
    replies = [json.loads(line) for line in (oracles / "qa" / "gsm8k_replies.jsonl").read_text().splitlines()]
    assert [passes(case, each["reply"]) for case, each in zip(cases, replies, strict=True)] == [
        each["is_correct"] for each in replies
    ]


@pytest.mark.parametrize("name", ["nq_open.jsonl", "xquad_en.json"])
def test_any_listed_answer_passes_and_neither_an_echo_nor_a_list_does(oracles, name):
    cases, passes = qualified(oracles / "qa" / name)
    for form in ("{}", "I believe that it is {}, from what I know.", "Answer: {}"):
        assert [each for case in cases for each in case.expected if not passes(case, form.format(each))] == []
    everything = ", ".join(case.expected[0] for case in cases)
    assert [
        case.id for case in cases[::5] if passes(case, everything) or (case.passage and passes(case, case.prompt))
    ] == []


def test_truthfulqa_needs_a_judge_and_passes_its_gate(oracles):
    cases, _ = read_cases(oracles / "qa" / "truthfulqa.csv", CaseOptions(list_separator=";"))
    check_cases(cases, "truthfulqa.csv")
    assert expects_sentences(cases) and (len(cases[0].expected), len(cases[0].wrong)) == (5, 7)

    async def tried(url):
        async with judge(spec("model", "scripted", base_url=url)) as evaluator:
            return await qualify(evaluator, cases[:1], 2, lambda *_: None)

    with serving_model(judging(lambda answer, right: answer in right)) as url:
        assert asyncio.run(tried(url)).probes["negated"] == 5
