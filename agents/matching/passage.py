"""Recognise a reply that holds the expected answer only because it copies the case's passage."""

import re
from functools import lru_cache

from ..records import Case
from .phrases import Text
from .tokens import tokens

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[。\uff01\uff1f\n]")


def says_more_than_the_answer(case: Case, text: Text) -> bool:
    """If not, the text is a fair answer even if it is the whole passage, as "The buoy is green" may be."""
    return len(set(text.tokens) - set(tokens(" ; ".join([case.question, *case.expected])))) >= 3


def copies_passage(case: Case, answer: Text) -> bool:
    """Quoting a sentence or two is fair, unless they are most of the passage."""
    whole, sentences = _passage(case.passage)
    copied = [each for each in sentences if each in answer.joined]
    most = 2 * sum(each.count(" ") - 1 for each in copied) > len(whole)
    many = len(copied) > 2 or (len(copied) == 2 and most) or f" {' '.join(whole)} " in answer.joined
    return many and says_more_than_the_answer(case, answer)


@lru_cache(1000)
def _passage(passage: str) -> tuple[list[str], list[str]]:
    sentences = [tokens(each) for each in SENTENCE_END.split(passage)]
    return tokens(passage), list({f" {' '.join(each)} " for each in sentences if len(each) > 3})
