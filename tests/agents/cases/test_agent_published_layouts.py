"""MMLU, DROP, HotpotQA and SQuAD 2 in each of their layouts, with made-up questions. And files with an odd case."""

import json

import pandas as pd
import pytest

from benchgate.agents.cases.files import read_cases

NO_DATE = {"day": "", "month": "", "year": ""}


def read(tmp_path, content, name="a.json"):
    (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return read_cases(path, left_out=(left_out := []))[0], {each.place: each.why for each in left_out}


@pytest.fixture(params=["jsonl", "parquet", "csv"])
def exported(request, tmp_path):
    """Hugging Face writes JSON Lines and CSV through pandas, from its Parquet files."""

    def export(rows):
        pd.DataFrame(rows).to_parquet(tmp_path / "a.parquet")
        frame = pd.read_parquet(tmp_path / "a.parquet")
        frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
        frame.to_csv(tmp_path / "a.csv", index=False)
        cases, _ = read_cases(tmp_path / f"a.{request.param}", left_out=(left_out := []))
        assert not left_out
        return cases

    return export


def test_mmlus_csv_has_no_header(tmp_path):
    rows = ['"[x], or\nwhat?",|x|,None,a;b,0,A', "Which word?,problem,solution,input,label,D", "Odd?,a,b,c,d,E"]
    cases, left_out = read(tmp_path, "\n".join(rows), "anatomy_test.csv")
    assert [(each.prompt, each.expected) for each in cases] == [
        ("[x], or\nwhat?\nA) |x|\nB) None\nC) a;b\nD) 0", ["A"]),
        ("Which word?\nA) problem\nB) solution\nC) input\nD) label", ["D"]),
    ]
    assert left_out == {"row 3": "'E' is not one of its options"}


def test_a_title_and_trailing_separators_do_not_matter_without_a_header_either(tmp_path):
    [found], left_out = read(tmp_path, "Anatomy\n\nWhich?;x;y;B;\n", "a.csv")
    assert (found.prompt, found.expected, left_out) == ("Which?\nA) x\nB) y", ["B"], {})


def test_a_header_that_ends_in_a_letter_is_still_a_header(tmp_path):
    [found], _ = read(tmp_path, "question,answer,A,B\nWhich?,B,x,y\n", "a.csv")
    assert (found.choices, found.expected) == (["x", "y"], ["B"])


def test_mmlu_and_mmlu_pro_from_hugging_face(exported):
    options = [f"it's option {number}, and a long one too" for number in range(10)]
    cases = exported([{"question": f"{n}?", "subject": "s", "choices": options[:4], "answer": n} for n in (0, 3)])
    assert [(each.choices, each.expected) for each in cases] == [(options[:4], ["A"]), (options[:4], ["D"])]
    row = {"question_id": 7, "question": "Q?", "options": options, "answer": "J", "answer_index": 9, "cot_content": ""}
    assert [(each.choices, each.expected) for each in exported([row])] == [(options, ["J"])]


def drop(number="", spans=(), **date):
    return {"number": number, "date": NO_DATE | date, "spans": list(spans), "worker_id": ""}


def test_drop_has_numbers_dates_and_spans_from_several_annotators(tmp_path):
    pairs = [
        {"question": "How many?", "answer": drop("3"), "validated_answers": [drop("3"), drop(), drop("4")]},
        {"question": "When?", "answer": drop(day="7", month="May", year="1915"), "validated_answers": []},
        {"question": "Where?", "answer": drop(spans=["Oban", "Leith"]), "validated_answers": [drop(spans=["north"])]},
        {"question": "Why?", "answer": drop()},
    ]
    cases, left_out = read(tmp_path, {"history_1": {"passage": "Text.", "qa_pairs": pairs, "wiki_url": "x"}})
    assert [(each.passage, each.expected, each.spans) for each in cases] == [
        ("Text.", ["3", "4"], []),
        ("Text.", ["7 May 1915"], []),
        ("Text.", ["Oban, Leith", "north"], [["Oban", "Leith"]]),
    ]
    assert left_out == {"case 4": "there is no expected answer"}


def test_drop_from_hugging_face(exported):
    def row(*spans):
        return {"passage": "Text.", "question": str(spans), "answers_spans": {"spans": spans, "types": ["span"]}}

    cases = exported([row("3", "3"), row("Oban", "in Oban"), row("Oban", "Leith", "Oban", "Leith")])
    assert [each.expected for each in cases] == [["3"], ["Oban", "in Oban"], ["Oban, Leith"]]
    validated = {"number": ["", "2"], "date": [NO_DATE] * 2, "spans": [["a", "b"], []]}
    [found] = exported([{"passage": "Text.", "question": "Q?", "answer": drop("3"), "validated_answers": validated}])
    assert (found.expected, found.spans) == (["3", "a, b", "2"], [["a", "b"]])


def test_hotpotqa_gives_the_agent_each_titled_paragraph(tmp_path, exported):
    row = {"question": "Q?", "answer": "yes", "type": "comparison", "level": "hard"}
    context = [["Tern", ["A barge.", " It is old."]], ["Skua", ["A tug."]]]
    [published], _ = read(tmp_path, [{"_id": "5a", **row, "supporting_facts": [["Tern", 0]], "context": context}])
    columns = {"title": [title for title, _ in context], "sentences": [text for _, text in context]}
    for found in (published, *exported([{"id": "5a", **row, "context": columns}])):
        assert (found.id, found.prompt) == ("5a", "Tern: A barge. It is old.\n\nSkua: A tug.\n\nQ?")


def test_squad_2_keeps_its_unanswerable_questions(tmp_path, exported):
    asked = [
        {"question": "Where?", "answers": [{"text": "Oban", "answer_start": 3}, {"text": "."}], "is_impossible": False},
        {"question": "Who?", "answers": [], "plausible_answers": [{"text": "Oban"}], "is_impossible": True},
    ]
    published, _ = read(tmp_path, {"data": [{"paragraphs": [{"context": "In Oban.", "qas": asked}]}]})
    rows = [
        {"context": "In Oban.", "question": question, "answers": {"text": texts, "answer_start": [3] * len(texts)}}
        for question, texts in (("Where?", ["Oban"]), ("Who?", []))
    ]
    for cases in (published, exported(rows)):
        assert [(each.expected, each.unanswerable) for each in cases] == [(["Oban"], False), (["unanswerable"], True)]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ('{"question": "Q?", "answer": null}', "there is no expected answer"),
        ('{"question": " ", "answer": "x"}', "the question is blank"),
        ('{"question": "First?", "answer": "other"}', "the question is a duplicate of line 1"),
        ('{"question": "Q?", "answer": {"a": 1}}', "answer in it is neither text nor a list"),
        ('{"question": "Q?"}', "it has no field for expected"),
        ('{"question": "Q?", "choices": ["x"], "answer": "A"}', "choices in it does not hold 2 to 26 options"),
        ('{"question": "Q?", "ans', "it is not valid JSON"),
        ("7", "it is not a case"),
    ],
)
def test_an_odd_case_is_left_out_and_named(tmp_path, line, why):
    lines = ['{"question": "First?", "answer": "oak"}', line, '{"question": "Last?", "answer": ") ]"}']
    cases, left_out = read(tmp_path, "\n".join(lines), "a.jsonl")
    assert [each.expected for each in cases] == [["oak"], [") ]"]]
    assert list(left_out) == ["line 2"] and left_out["line 2"].startswith(why)


@pytest.mark.parametrize(
    "odd",
    ["Q?,x,x", "Well, what?,x,y", '"Jaws" is by?,x,y', '"Never closed,x,y', '"Who said "no",\nand, so\nwhy?",x,y'],
)
@pytest.mark.parametrize("last", ["Last?", '"Last,\nor not?"'])
def test_an_odd_row_in_our_own_layout_takes_no_other_with_it(tmp_path, odd, last):
    rows = ["question,expected,wrong", '"Two\nlines?",x,y', odd, "Next?,x,y", f"{last},x,y"]
    cases, left_out = read(tmp_path, "\n".join(rows), "a.csv")
    assert ([each.question for each in cases], list(left_out)) == (["Two\nlines?", "Next?", last.strip('"')], ["row 3"])


def test_one_answer_that_is_no_option_does_not_take_the_options_from_the_other_cases(tmp_path):
    cases, left_out = read(tmp_path, "question,expected,wrong,choices\n1?,A,B,x|y\n2?,B,A,x|y\n3?,E,A,x|y", "a.csv")
    assert ([each.choices for each in cases], list(left_out)) == ([["x", "y"]] * 2, ["row 4"])
