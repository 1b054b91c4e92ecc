"""Each query's sort key, row limit and tolerances (clauses 2.1.2.9 and 2.1.3.5)."""

from ...contracts.answers import AnswerRules, Inexact, to_six_places, to_the_cent, within_1_percent, within_100

SUM = Inexact(within_100, to_the_cent)
AVERAGE = Inexact(within_1_percent, to_six_places, rounded=True)
RATIO = Inexact(
    lambda found, expected: within_100(found, expected) & within_1_percent(found, expected), to_six_places, rounded=True
)

RULES = {
    "Q1": AnswerRules((1, 2), {4: SUM, 5: SUM, 6: SUM, 7: AVERAGE, 8: AVERAGE, 9: AVERAGE}),
    "Q2": AnswerRules((1, 3, 2, 4), limit=100),
    "Q3": AnswerRules((2, 3), {2: SUM}, limit=10),
    "Q4": AnswerRules((1,)),
    "Q5": AnswerRules((2,), {2: SUM}),
    "Q6": AnswerRules((), {1: SUM}),
    "Q7": AnswerRules((1, 2, 3), {4: SUM}),
    "Q8": AnswerRules((1,), {2: RATIO}),
    "Q9": AnswerRules((1, 2), {3: SUM}),
    "Q10": AnswerRules((3,), {3: SUM}, limit=20),
    "Q11": AnswerRules((2,), {2: SUM}),
    "Q12": AnswerRules((1,)),
    "Q13": AnswerRules((2, 1)),
    "Q14": AnswerRules((), {1: RATIO}),
    "Q15": AnswerRules((1,), {5: SUM}),
    "Q16": AnswerRules((4, 1, 2, 3)),
    "Q17": AnswerRules((), {1: RATIO}),
    "Q18": AnswerRules((5, 4), limit=100),
    "Q19": AnswerRules((), {1: SUM}),
    "Q20": AnswerRules((1,)),
    "Q21": AnswerRules((2, 1), limit=100),
    "Q22": AnswerRules((1,), {3: SUM}),
}
