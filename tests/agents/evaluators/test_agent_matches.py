"""The matches grade the answer, and not the working."""

import asyncio
from contextlib import aclosing

import pytest
from scripted import case

from benchgate.agents.evaluators import base, matches, version1
from benchgate.agents.evaluators.controls import known_answers
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.matches import Match, fitting_match
from benchgate.agents.matching.text import expects_sentences
from benchgate.agents.records import Reply
from benchgate.contracts.errors import ClientError, ExecutionError

PASSAGE = "The Alder was built in Turku. She sails to Norrby each day. Her hull is green. The cafe opens at nine."


def outcomes(name, rows):
    async def graded():
        async with aclosing(Match(name)) as match:
            return [(await base.graded(match, asked, Reply(answer=answer), [])).outcome for asked, answer in rows]

    return asyncio.run(graded())


def passes(name, asked, answer):
    return outcomes(name, [(asked, answer)]) == ["passed"]


def table(text):
    """Lines of: + or -, the expected answer, and the reply."""
    rows = [line.strip().replace("\\n", "\n").split(" | ") for line in text.strip().splitlines()]
    return [(row[0][2:], row[1], row[0][0] == "+") for row in rows]


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    table(
        r"""
    + oak | <THINK>Pine?</THINK>Oak.
    + oak | Pine, perhaps.</think>Oak.
    - oak | <think>Oak?</think>Pine.
    - oak | Pine. <think>Or oak
    - oak | <think>a <think>b</think> oak</think>Pine
    + oak | Pine rots.\n**Final answer:** oak
    + oak | ## Answer\nOak
    - oak | Oak is dear. The answer is pine.
    - oak | Answer: pine\nExplanation: oak is dear.
    + oak | Oak. The answer is based on the handbook.
    + oak | It is oak.\n#### Sources\nThe handbook
    + The answer is 42 | The answer is 42
    + The mast | A mast.
    + an oar | Oar
    - A major | C major
    + A major | It is in A major.
    - A | It is a hard one, but C.
    - A | A hard one: C.
    + A | Vitamin A helps
    + A | a
    + 3 | It holds 3 bikes on deck 2
    + 3 | Three.
    + four | 4
    - four | twenty-four
    - 1 | No one knows.
    + Formula One | It is the Formula One of the seas
    + 34 | $34.00
    + $34 | 34 dollars
    - $34 | 34 euros
    + 2.50 | 2.5
    + 0.5 | 1/2
    + 6.5 | 6½ sacks
    + -5 | -$5
    + 3,000,000 | 3 million
    - 3 | 3 million
    - 3 | 3/4
    - 3 | 3,000
    - 3 | 3 000
    - 3 | 2^3
    + 20-18 | It ended 20\u201318
    + 부산 | 부산에서는 아닙니까
    + 파란색 | 파란색이에요
    - 인천 | 인천공항
    + Python | Python입니다
    + 3 | 答案是3个
    - 三 | 十三
    - インド | インドネシアです
    + กรุงเทพ | เมืองหลวงคือกรุงเทพครับ
    + القاهرة | يعيش بالقاهرة
    + Austin | She was born in Austin, Texas, in 1980, and stayed.
    + Vancouver | Vancouver, British Columbia, Canada
    + 1972 | December 14, 1972
    + 308 | They gave up 308 points, ranking sixth in the league, and had 24 interceptions.
    - oak | Pine, oak, ash, elm
    - oak | It could be pine, oak or ash.
    - oak | 1. pine\n2. oak\n3. ash\n4. elm
    - 3 | 1 2 3 4 5
    - 3 | 3 or 4
    """.replace(r"\u2013", "\N{EN DASH}")
    ),
)
def test_the_text_match(expected, answer, right):
    assert passes("text", case("Which?", [expected], []), answer) == right


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    table(
        r"""
    + 18 | 16 - 7 = 9, and 9 * 2 = <<9*2=18>>18\nA: 18
    - 9 | 16 - 7 = 9, and 9 * 2 = 18
    + 18 | So \boxed{18}, from 9 eggs.
    + 18 | The answer is 18 dollars for 9 eggs.
    + 18 | Answer: 9 * 2 = 18
    + 18 | Answer: She has 16 eggs and eats 7. So she makes 18.
    + 18 | She makes **$18** from 9 eggs.
    + 18 | She makes $18 (9 eggs at $2).
    + 18 | That is 18 for the two of them.
    + 18 | Eighteen
    + 1,200 | #### 1200.0
    + 1200 | \boxed{\$1{,}200}
    + -3 | It falls to \N{MINUS SIGN}3.
    - 3 | It falls to -3.
    + 0.75 | \boxed{\dfrac{3}{4}}
    + 3/2 | 1 1/2
    - 0.33 | 1/3
    + 50 | 50%
    + 5 | It is 5 m^2
    + 18 | #### 18\n\nThat took 3 steps.
    - 18 | 17 or 18
    - 18 | Answer: 18, 19, 20
    - 18 | She has 18 eggs. Answer: unknown
    """.replace(r"\N{MINUS SIGN}", "\N{MINUS SIGN}")
    ),
)
def test_the_number_match(expected, answer, right):
    assert passes("number", case("How much?", [expected], []), answer) == right


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    table(r"""
    + A | (a)
    + A | **A.** Cork, unlike B, floats.
    + A | A is correct; B is not.
    + A | Cork.
    + A | It is option a
    + B | A) floats\nB) sinks\nC) bends\nSo, B.
    + B | B - iron. A and C are too light.
    - C | A) floats\nB) sinks\nC) bends
    + A | I think it's A because wood floats.
    + A | B and C are wrong, so A.
    + A | A) cork\nB is a metal.
    + B | A cork is too easy. I choose B.
    + B | The correct answer is (B).
    + B | \boxed{\text{B}}
    + D | D) Both A and B
    - A | C, as it is a light metal.
    - A | A light metal: lead.
    - A | Not A.
    - A | A or B
    - A | A, B, C
    - A | A/B
    - A | Cork or iron
    - A | A) cork\nB) iron\nC) lead
    - B | Answer: C\nB would sink.
    """),
)
@pytest.mark.parametrize("name", ["choice", "text"])
def test_the_choice_match(name, expected, answer, right):
    asked = case("Which floats?", [expected], [], choices=["cork", "iron", "lead", "Both A and B"])
    assert passes(name, asked, answer) == right


def test_the_exact_match_forgives_only_reasoning_and_outer_blanks():
    answers = (" Paris\n", "<think>Lyon?</think>Paris", "paris", "Paris.", "It is Paris")
    assert [passes("exact", case(), answer) for answer in answers] == [True, True, False, False, False]


def test_a_case_about_spelling_is_graded_by_its_spelling():
    asked = case("Which Python?", ["3.10"], ["3.1"])
    assert [passes("text", asked, answer) for answer in ("Python 3.10", "Python 3.1")] == [True, False]


def test_a_number_that_is_only_repeated_from_the_question_is_no_answer():
    asked = case("There are 12 trays of 6 buns, and 60 are sold. How many are left?", ["12"], ["72"])
    assert not passes("text", asked, "12 trays of 6 make 84, which leaves 24.")
    assert passes("text", asked, "12 are left of the 60 and 6.")


def test_a_repeated_question_is_no_answer():
    asked = case("Is the hull oak or pine?", ["oak"], [])
    assert [passes("text", asked, asked.question + more) for more in ("", " Pine.", " Oak.")] == [False, False, True]


def test_a_copied_passage_fails_and_a_quoted_sentence_passes():
    asked = case("Where does she sail?", ["Norrby"], [], passage=PASSAGE)
    answers = (PASSAGE, asked.prompt, PASSAGE[:80], "She sails to Norrby each day.", f"{PASSAGE}\nAnswer: Norrby")
    assert [passes("text", asked, answer) for answer in answers] == [False, False, False, True, True]
    assert passes(
        "text", case("What colour is the hull?", ["green"], [], passage="Her hull is green."), "Her hull is green."
    )


@pytest.mark.parametrize("joint", [", ", "\n", " or ", ". Maybe "])
def test_an_agent_that_gives_every_cases_answer_passes_none(joint):
    cases = [case(f"Which {n}?", [name], []) for n, name in enumerate(["oak", "red pine", "1987", "the Baltic Sea"])]
    everything = joint.join(each.expected[0] for each in cases)
    assert not any(passes("text", each, everything) for each in cases)


def test_wrong_answers_are_borrowed_unless_they_overlap():
    cases = [case(name, [name], []) for name in ("York", "New York", "Hull", "hull.")]
    borrowed = [probe.answer for probe in known_answers(cases) if probe.kind == "borrowed"]
    assert borrowed == ["Hull", "Hull", "York", "York"]
    assert [probe.kind for probe in known_answers(cases[:1])] == ["expected", "unrelated"]


@pytest.mark.parametrize("name", ["text", "number", "choice", "exact"])
def test_each_gate_passes_its_match_and_refuses_the_grader_of_version_1(name, monkeypatch):
    cases = [case("Which? A) 1 B) 2", ["A"], [])] if name == "choice" else [case("How many?", ["7"], [])]
    assert asyncio.run(qualify(Match(name), cases, 1, lambda *_: None)).probes["reasoning"]
    monkeypatch.setattr(matches, "compared", lambda case, answer, name: version1.match(case, answer))
    monkeypatch.setattr(base, "answer_in", lambda case, reply: reply)
    with pytest.raises(ExecutionError, match="EVALUATOR_NOT_QUALIFIED") as refusal:
        asyncio.run(qualify(Match(name), cases, 1, lambda *_: None))
    caught = {"text": "article", "number": "working", "choice": "article", "exact": "embedded"}[name]
    assert {"reasoning", "hedged", caught} <= refusal.value.details["misgraded"].keys()


@pytest.mark.parametrize("name", ["number", "choice"])
def test_a_match_that_cannot_read_the_expected_answer_is_an_input_error(name):
    with pytest.raises(ClientError, match="row 2: 'Paris' is not"):
        fitting_match(name, [case(place="row 2")])


def test_sentences_are_told_from_long_names():
    assert expects_sentences([case(expected=["The seeds are not digested"])])
    assert not expects_sentences([case(expected=["Royal National Lifeboat Institution of Ireland"])])
