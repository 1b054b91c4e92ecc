"""Reading cases as people save them, and the gate that they then pass."""

import pytest
from scripted import case

from benchgate.agents.cases.files import read_cases
from benchgate.agents.cases.gate import check_cases
from benchgate.contracts.errors import ClientError

CSV = 'question,expected,wrong,must_call\n"Café, where?",Zürich|007,no,search\n'
YAML = "- question: Café, where?\n  expected: [Zürich, 007]\n  wrong: no\n  must_call: search\n  must_not_call:\n"
JSON = '{"question": "Café, where?", "expected": ["Zürich", "007"], "wrong": "no", "must_call": ["search"]}'
TITLED = "Our cases;;\r\n\r\n Question ;Expected answer 1;EXPECTED 2;Wrong;Must call;\r\n"


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cases(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.CSV", CSV.encode("utf-8-sig")),
        ("a.csv", CSV.replace("\n", "\r").encode("cp1252")),
        ("a.txt", "question\texpected\twrong\ttools\nCafé, where?\tZürich | 007\tno\tsearch\n".encode("utf-16")),
        ("a.csv", TITLED + "Café, where?;Zürich;007;no;search;\r\n;;;;\r\n"),
        ("a.csv", CSV.replace("Zürich|007", '"[""Zürich"", ""007""]"')),
        ("a.yaml", YAML),
        ("a.yml", "cases:\n" + YAML),
        ("a.jsonl", f"\n{JSON}\n\n"),
        ("a.json", f"[{JSON}]"),
    ],
)
def test_every_form_of_a_file_gives_the_same_case(tmp_path, name, content):
    [found], _ = read(tmp_path, name, content)
    assert (found.question, found.expected, found.wrong) == ("Café, where?", ["Zürich", "007"], ["no"])
    assert (found.id, found.must_call, found.must_not_call) == ("case-1", ["search"], [])


def test_numbers_keep_their_spelling_and_other_columns_are_mentioned(tmp_path):
    [found], [warning] = read(tmp_path, "a.jsonl", '{"question": "q", "expected": 1.50, "wrong": false, "notes": 1}')
    assert (found.expected, found.wrong) == (["1.50"], ["false"])
    assert "notes" in warning


BOMB = f"a: &a {'x' * 999}\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 99)}]\n" for old, new in zip("abcd", "bcde", strict=True)
)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "", "no header row"),
        ("a.csv", "question,remedy\nq,a\n", "for expected. The fields found are: question, remedy"),
        ("a.csv", "question,expected,wrong\n", "no cases"),
        ("a.csv", "question,expected,wrong\nWell, what?,a,b\n", "row 2 has more cells"),
        ("a.csv", 'question,expected,wrong\n"q,a,b\n', "row 2 has a misplaced quote"),
        ("a.csv", "question,expected,wrong,must_not_cal\nq,a,b,c\n", "Did you mean must_not_call"),
        ("a.xlsx", b"PK\3\4\0\0", "Save it as CSV"),
        ("a.jsonl", "\n{oops}\n", "line 2 is not valid JSON"),
        ("a.jsonl", '\n{"a":' + "[" * 100_000, "line 2 .* nested too deeply"),
        ("a.jsonl", '{"question": "q", "expected": {"a": 1}}', "neither text nor a list"),
        ("a.yaml", "- question: a: b\n", "not valid YAML.* line 1"),
        ("a.yaml", "- question: a\n  question: b\n", "line 1 has more than one question"),
        ("a.yaml", "[" * 99, "nested more than"),
        ("a.yaml", BOMB, "expand too far"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_place(tmp_path, name, content, complaint):
    with pytest.raises(ClientError, match=complaint):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("b,  capital of FRANCE ,x,y,,", "the question is a duplicate of row 2"),
        ("A,q,x,y,,", "the id is a duplicate of row 2"),
        ("b, ,x,y,,", "the question is blank"),
        ("b,q,,y,,", "there is no expected answer"),
        ("b,q,\u200b,y,,", "an expected answer is blank"),
        ("b,q,x,\u200b,,", "a wrong answer is blank"),
        ("b,q,?!,?!,,", "an answer is both expected and wrong"),
        ("b,q,Café,CAFE!,,", "an answer is both expected and wrong"),
        ("b,q,x,y,search,Search", "a tool is both required and forbidden"),
    ],
)
def test_the_gate_names_the_row_and_no_setting_turns_it_off(tmp_path, monkeypatch, row, complaint):
    monkeypatch.setenv("PANDERA_VALIDATION_ENABLED", "False")
    text = f"id,question,expected,wrong,must_call,must_not_call\na,Capital of France?,Paris,Lyon,,\n\n{row}\n"
    (path := tmp_path / "a.csv").write_text(text, encoding="utf-8")
    [sound], _ = read_cases(path, left_out=(left_out := []))
    assert (sound.id, [(each.place, each.why) for each in left_out]) == ("a", [("row 4", complaint)])


def test_questions_that_differ_in_a_sign_are_no_duplicates():
    cases = [case("6 / 2?", ["3"], ["-3"]), case("6 * 2?", ["12"], ["1.2"])]
    check_cases(cases, "a.csv")
    with pytest.raises(ClientError, match="duplicate"):
        check_cases(cases * 2, "a.csv")
