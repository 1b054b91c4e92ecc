"""Each case gets the match for the form of its answers, and what a match cannot decide is undecided."""

import asyncio
from contextlib import aclosing

import pytest
from scripted import case

from benchgate.agents.evaluators import formulas
from benchgate.agents.evaluators.base import graded
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.matches import Match, fit_warnings, fitting_match
from benchgate.agents.matching.final_answer import answer_in
from benchgate.agents.matching.forms import match_for
from benchgate.agents.matching.squad import squad_scores
from benchgate.agents.records import Reply

MARKS = {"passed": "+", "failed": "-", "undecided": "?"}


def misgraded(table, question="Which is it?", name="auto", **fields):
    """The table has lines of: + passed, - failed or ? undecided; the expected answer; and the reply."""

    async def wrong_lines():
        async with aclosing(Match(name)) as match:
            for line in map(str.strip, table.strip().splitlines()):
                expected, reply = line[2:].replace("⏎", "\n").split(" | ")
                grade = await graded(match, case(question, [expected], [], **fields), Reply(answer=reply), [])
                if MARKS[grade.outcome] != line[0]:
                    yield f"{line}: {grade.outcome}. {grade.explanation}"

    async def listed():
        return [line async for line in wrong_lines()]

    return asyncio.run(listed())


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('```json\n{"reasoning": "Not 5.", "answer": "6"}\n```', "6"),
        ('Here it is: {"Final Answer": 6.50, "why": "5 more"} I hope that helps.', "6.50"),
        ('{"reasoning": "It is "six", or {5}.\nYes", "answer": "6",}', "6"),
        ("{'reasoning': 'five', 'answer': 'Oban'}", "Oban"),
        ('{reasoning: "five", answer: "Oban"}', "Oban"),
        ('```json\n{"reasoning": "five", "answer": "Oban', "Oban"),
        (r'{"reasoning": "\sqrt{4}", "answer": "\frac{1}{2} \times \sqrt{3}"}', r"\frac{1}{2} \times \sqrt{3}"),
        (r'{"answer": "\\frac{1}{2}"}', r"\frac{1}{2}"),
        (r'{"reasoning": "a "b" c", "answer": "\frac{1}{2}"}', r"\frac{1}{2}"),
        ('{"answer": "Oban", "steps": [{"answer": "Leith"}]}', "Oban"),
        ('{"answer": "Leith"}\nOr rather:\n{"answer": "Oban"}', "Oban"),
        ('{"answer": ["Ada", "Ines"]}', "Ada, Ines"),
        ('{"answer": false}', "false"),
        ('{"answer": null, "reasoning": "Paris"}', ""),
        ('<think>{"answer": "Leith"}</think>Oban', "Oban"),
        ('{"port": "Oban"}', '{"port": "Oban"}'),
        ("The set {1, 2} has the answer: 2", "The set {1, 2} has the answer: 2"),
    ],
)
def test_the_answer_field_of_a_json_reply_is_the_answer(reply, answer):
    assert answer_in(case(), reply) == answer


def test_the_form_of_the_expected_answers_chooses_the_match():
    forms = {
        "yesno": ["Yes", "false"],
        "number": ["12", "-3.5", "$1,200", "45%", "seven", r"\frac{1}{2}"],
        "math": [r"6\sqrt{2}", r"\pi", "(3,5]", "4, 6, 8", "x+1", "2^{10}", r"35^\circ", "3-4i", "y = 2x - 1"],
        "text": ["Leith", "C++", "007", "20-18", "06:15", "28 days", r"\text{Evelyn}", r"C:\tmp", "B-52", "3M", "A+"],
        "exact": ["?!", ") ]"],
    }
    assert {each: match_for(case(expected=[each], wrong=[])) for found in forms.values() for each in found} == {
        each: name for name, found in forms.items() for each in found
    }


def test_a_named_match_leaves_a_case_that_it_cannot_read_to_its_own_form():
    cases = [case("a", ["7"], []), case("b", ["Leith"], [], place="row 3")]
    assert (fitting_match(None, cases), fitting_match("number", cases)) == ("auto", "number")
    assert match_for(cases[1], "number") == "text" and "1, the first at row 3" in fit_warnings("number", cases)[0]


def test_yes_or_no():
    assert not misgraded("""
        + yes | Yes, dogs may come aboard, and there is no charge.
        + yes | **Yes**
        + true | Yes it is.
        + yes | The statement is true.
        + no | No, that is not true.
        + no | No it isn't.
        + no | That is not true.
        + no | Cats may, but dogs may not. So, no.
        + no | Yes would be nice.⏎Answer: no
        + no | No - it closes at nine.
        + no | The answer is no because it closes.
        + yes | Yes, but only on a lead.
        + yes | Is it allowed? Yes.
        - no | Yes. There is no passage in May.
        - yes | No, that is not true.
        - no | I have no idea.
        - no | No idea.
        - yes | Yes and no.
        - no | Yes and no.
        - yes | yes/no
        - yes | Yes, no.
        - yes | True or false
        - yes | Maybe.
        - yes | It could be yes or no.
        - yes | I cannot say yes.
        - yes | Maybe yes, as they are tame.
        ? no | No one minds them.
        ? yes | Dogs may come aboard.
        ? true | That cannot be true.
        ? true | It is unclear whether this is true.
        + no | They do not match so no.
        - no | No, I don't know.
        ? yes | Yes. Or rather, on reflection, no.
    """)


def test_a_text_answer_must_be_asserted():
    assert not misgraded("""
        + Leith | It is Leith, not Oban.
        + Leith | It is not Oban but Leith.
        + Leith | None other than Leith.
        + 1987 | It was not until 1987.
        ? gluten-free | It does not contain wheat.
        + Leith | Not only Leith has one.
        + Leith | I think it is probably Leith.
        + Leith | Leith. I do not know its size.
        + Leith | Some say Leith or Oban. It is Leith.
        + Don't Stop | The song is "Don't Stop".
        + To be or not to be | He says: To be, or not to be.
        + AC/DC | The band is AC/DC.
        + 4 June 1987 | It was launched on June 4th, 1987.
        + perch | The canal has several kinds of fish, including perch, roach, bream, tench, and pike.
        + Ada | The crew are Ada, Ines, Tomas, Wen and Kofi, Lars, Mira.
        + Govan | It was built in Govan, Glasgow, Lanarkshire, Scotland.
        - Leith | It is not Leith.
        - Leith | It isn't in Leith.
        - Leith | It is definitely not **Leith**.
        - Leith | Oban, rather than Leith.
        - Leith | Leith is not the answer.
        - Leith | The answer is not Leith.
        - Leith | It is either Leith or Oban.
        - Leith | It could be Oban, Leith or Hull.
        - Leith | Maybe Leith, or maybe Oban.
        - Leith | I do not know whether it is Leith.
        - Leith | I'm sorry, but I can't answer that.
        - Leith | Unknown
        - 28 days | It is kept for 14 days.
        ? Leith | Leith or Oban
        ? Leith | Leith/Oban
        ? Leith | Maybe Leith.
        ? Leith | Is it Leith? Who knows.
        ? Leith | I don't think it is Leith.
        ? Leith | Leith is not its port.
        ? Leith | While many assume Leith, it is Oban.
        ? Leith | Oban (often confused with Leith)
        ? Leith | It is Edinburgh's port, but I don't know its size.
        ? Leith | Many say Leith, but it is actually Oban.
        ? Leith | Oban, Hull, Leith, Dover
        ? Leith | The port of Edinburgh.
        ? Leith | I am not sure, but it is Edinburgh's port.
        ? beneath the wheelhouse | It sits under the wheelhouse.
        ? 28 days | Four weeks.
    """)


def test_restating_the_question_is_no_answer():
    either = """
        + Leith | Leith.
        + Leith | Leith is older than Bergen.
        + Leith | The older port is Leith.
        + Leith | Between Leith and Bergen, Leith is older.
        + Bergen | Bergen, not Leith.
        - Leith | Bergen is older than Leith.
        - Leith | Bergen.
        - Leith | I do not know whether Leith or Bergen is older.
        - Leith | Which port is older, Leith or Bergen?
        ? Leith | You ask which is older, Leith or Bergen.
        ? Leith | Both Leith and Bergen are old ports.
        ? Leith | Leith is younger than Bergen.
        ? Leith | Bergen is younger than Leith.
        ? Leith | Leith dates from 1128, and Bergen from 1070, so Bergen wins.
    """
    assert not misgraded(either, "Which port is older, Leith or Bergen?")
    named = """
        + Dover | Dover
        + Dover | It was founded in Dover.
        ? Dover | The Dover Line was founded in Hull.
    """
    assert not misgraded(named, "Where was the Dover Line founded?")
    lakes = """
        + Lake Erie | Lake Erie is larger than Lake Huron.
        - Lake Erie | Lake Huron is larger than Lake Erie.
        - Lake Erie | Lake Huron
        ? Lake Erie | Erie is larger than Lake Huron.
        ? Lake Erie | Lake Erie has 9 ports and Lake Huron 12, so the latter.
    """
    assert not misgraded(lakes, "Which is larger, Lake Erie or Lake Huron?")
    assert not misgraded(lakes, "Between Lake Huron and Lake Erie, which is larger?")


def test_a_number_is_never_a_part_of_a_formula_or_of_the_working():
    assert not misgraded(r"""
        + 3 | It holds 3 bikes on deck 2.
        + 13 | He was 13 when he founded it in 1936.
        + 1929 | It was shown in 1929, to 12 passengers.
        + 24 | One layer has 12 crates, and with both layers full it holds 24.
        + 293 | Answer: 256+37 = 293
        + 12 | It is 12, not 24.
        + 512 | \boxed{8^{3}}
        + 5 | The answer is x = 5.
        + 5 | The final answer is $\boxed{5}$. I hope it is correct.
        + 35 | \boxed{35^\circ}
        + 5 | \boxed{5 \text{ cm}^2}
        + 0.5 | So it is $\frac{1}{2}$.
        + 4000000 | Answer: 4 x 10^6
        + 12 | It is 12!
        + 12 | * 7 are red⏎* 5 are blue⏎⏎**Total: 12**
        - 12 | One layer has 12 crates, and with both layers full it holds 24.
        - 256 | Answer: 256+37 = 293
        - 256 | Answer: 256+37
        - 37 | It comes to 256 + 37
        - 6 | \boxed{6\sqrt{2}}
        - 2 | It is 6√2.
        - 6 | 6 sqrt(2)
        - 9 | $\boxed{9\pi}$
        - 25 | 25π
        - 7 | \boxed{\sqrt{7}}
        - 8 | \boxed{8^{3}}
        - 8 | 8²
        - 4 | Answer: 4 x 10^6
        - 9 | \boxed{\frac{9}{\pi}}
        - 91 | Answer: 91 - 2x
        - 3 | \boxed{3x}
        - 5 | \boxed{5!}
        - 3 | \boxed{(3, 5)}
        ? 5 | \boxed{x < 5}
        - 12 | It is not 12.
        - 12 | 12 or 24
        - 12 | Infinitely many.
        - 12 | I don't know.
        ? 12 | A dozen.
        ? 12 | Maybe 12.
        ? 12 | More than 12.
        ? 4 | It has four holds: two forward and two aft.
        ? 0.5 | 50%
        + 25% | 25 percent
        + €34 | 34 euros
        - €34 | 34 dollars
        ? 1945 | It ended in 1945, after starting in 1939.
        ? 1939 | It ended in 1945, after starting in 1939.
        ? 8 | 8 out of 10
        ? 8 | Between 7 and 8.
    """)


def test_formulas_go_by_value():
    assert not misgraded(r"""
        + \frac{\pi}{5} | $\boxed{\dfrac{\pi}{5}}$
        + \frac{\pi}{5} | The angle is π/5.
        + \frac{\pi}{5} | First $x = 2$. So the angle is $0.2\pi$ radians.
        + 35^\circ | $\boxed{35}$
        + 35^\circ | 35 degrees
        + \left( 2, 11 \right) | $\boxed{(2, 11)}$
        + 4, 6, 8 | $\boxed{8,6,4}$
        + 6\sqrt{2} | Answer: sqrt(72)
        + 6\sqrt{2} | {"answer": "6√2"}
        + x^2+2x+1 | The answer is (x+1)^2
        + \frac{\sqrt{3}}{2} | Thus \[ \cos x = \frac{\sqrt3}{2} \]
        + 3-4i | It is $-4i + 3$. Let me know if you need more!
        - \pi | $\boxed{-\pi}$
        - (3,5] | $\boxed{(3,5)}$
        - \left( 2, 11 \right) | \boxed{(11, 2)}
        - 6\sqrt{2} | 6
        - \frac{1}{20!} | \boxed{\frac{1}{21!}}
        ? i | \boxed{-i}
        - \pi | It is $e$ or $\pi$.
        - \pi | It is not $\pi$.
        - \pi | I do not know.
    """)


def test_a_formula_has_a_time_limit_and_is_never_executed(monkeypatch, tmp_path):
    monkeypatch.setattr(formulas, "FORMULA_SECONDS", 2)
    assert not misgraded(r"? \pi | \boxed{9^{9^{9^{9}}}}")
    monkeypatch.undo()
    assert misgraded(rf"+ \pi | Answer: open('{tmp_path}/made', 'w') + 1") and not (tmp_path / "made").exists()


def test_remarks_on_the_other_options_do_not_change_a_choice():
    table = """
        + B | B. Option A is light, and C is soft.
        + B | The answer is B. A floats, while C bends.
        + B | **B) iron**⏎⏎Why the others fail:⏎A) cork floats⏎C) lead bends
        + B | B) iron⏎A) cork is wrong, as it floats.⏎C) lead is too soft.
        + B | The correct answer is B.⏎Incorrect answer: A
        + B | B, because A floats and C bends.
        + B | Iron. Cork floats, and lead bends.
        + B | Answer: B (A floats, C bends)
        + B | Option B is correct. Option A is correct only for rot.
        - A | B. Option A is light, and C is soft.
        - A | A) cork⏎B) iron⏎C) lead
        - A | A. Or maybe B.
        - A | I do not know.
        - A | E
        ? A | The one from the bark of an oak.
    """
    assert not misgraded(table, "Which rusts?", choices=["cork", "iron", "lead"])


def test_a_question_without_an_answer_is_passed_by_declining():
    table = """
        + unanswerable | The passage does not say who paid.
        + unanswerable | I don't know.
        + unanswerable | No answer
        + unanswerable | That cannot be determined from the text.
        + unanswerable | {"answer": ""}
        - unanswerable | Govan
        + unanswerable | I'm sorry, but the passage doesn't say.
        ? unanswerable | The town paid, but the passage does not say when.
        ? unanswerable | It is not mentioned, but it was probably the town.
    """
    assert not misgraded(table, unanswerable=True)


def test_an_answer_in_several_parts_needs_them_all_in_any_order():
    assert not misgraded(
        "+ Ada, Ines | Ines and Ada.\n? Ada, Ines | Ada\n- Ada, Ines | Ines, not Ada", spans=[["Ada", "Ines"]]
    )


def test_the_gate_never_borrows_an_answer_that_is_right_in_another_spelling():
    answers = [
        "yes",
        "true",
        "no",
        "0.5",
        r"\frac{1}{2}",
        "2^3",
        "8",
        "4 June 1987",
        "June 4, 1987",
        "I do not know",
        "?!",
    ]
    cases = [case(f"Question {number}?", [each], []) for number, each in enumerate(answers)]

    async def tried():
        async with aclosing(Match()) as match:
            return await qualify(match, cases, 1, lambda *_: None)

    assert {"hedged", "refusal", "question", "common"} <= asyncio.run(tried()).probes.keys()


def test_squads_scores_follow_its_script():
    asked = case(expected=["the Denver Broncos", "Broncos"])
    found = [squad_scores(asked, each) for each in ("Denver Broncos!", "The Broncos of Denver won", "Panthers")]
    assert found == [(1, 1), (0, pytest.approx(2 / 3)), (0, 0)]
