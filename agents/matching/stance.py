"""Tell whether a reply that holds an answer also asserts it. It may deny it, hedge, decline or repeat the question.

These rules know only English.
"""

import re
from functools import cached_property, lru_cache
from itertools import takewhile

from ..records import Case, Grade
from .phrases import ARTICLES, key_words
from .tokens import tokens

REFUSAL = re.compile(
    r"""(?ix) \b (?:
      (?:i|we)[ ](?:really[ ]|still[ ])?(?:do|did)[ ]not[ ](?:know|have|recall|remember) | no[ ](?:idea|clue|comment)
    | (?:i[ ]am|i'm|^)[ ]?(?:not[ ](?:sure|certain|able|aware)|unsure|unable)
    | (?:i|we)[ ](?:can|could|will)[ ]?not[ ](?:answer|determine|tell|say|find|help|provide|assist|verify|confirm)
    | (?:can|could)[ ]?not[ ]be[ ](?:determined|answered|found|known|inferred) | unanswerable | no[ ]answer
    | (?:impossible|not[ ]possible|unable)[ ]to[ ](?:answer|determine|tell|say|know|find)
    | (?:no|insufficient|not[ ]enough)[ ](?:\w+[ ])?(?:information|mention)
    | (?:passage|context|text|paragraph|documents?)[ ](?:\w+[ ])?(?:does|do)[ ]not[ ]
        (?:provide|contain|give|tell|include|indicate|answer|address)
    | (?:passage|context|text|paragraph|documents?|it)[ ](?:\w+[ ])?(?:does|do)[ ]not[ ](?:say|mention|state|specify)
    | not[ ](?:\w+ly[ ])?(?:mentioned|stated|specified|answerable)
    | not[ ](?:\w+[ ]){0,2}(?:in[ ]the[ ](?:\w+[ ])?(?:passage|context|text))
    | ^(?:it[ ]is[ ])?(?:unknown|n/a|do[ ]not[ ]know)\W*$ ) """
)
CONTRAST = re.compile(r"(?i)\b(?:but|however|though|although)\b")
APOLOGY = re.compile(r"(?i)\b(?:sorry|apologi[sz]e|apologies)\W+(?:but\b)?")
GUESS = re.compile(r"(?i)\b(?:probably|likely|guess|maybe|perhaps|believe|think)\b")
# Punctuation becomes these symbols, which `tokens` keeps.
PAUSE, STOP, QUERY = "◇", "◆", "◈"
PUNCTUATION = [
    (re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr))[.!]+(?=\s|$)|[;\n]"), f" {STOP} "),
    (re.compile(r"\?+(?=\s|$)"), f" {QUERY} "),
    (re.compile(r"[,:](?=\s)|[()]| [-\u2013] |\u2014"), f" {PAUSE} "),
    (re.compile(r"(?<=[^\W\d]{2}) ?/ ?(?=[^\W\d]{2})"), " or "),
]
FILLER = r"(?: (?:the|a|an|in|at|on|by|from|to|be|it|is|was|called|named|really|actually|[$€£]))* $"
SAME_CLAUSE = rf"(?: (?!but |{PAUSE})\S+){{0,6}} $"
DENIED_BEFORE = re.compile(
    rf" (?:not|never|neither|nor|rather than|instead of|anything but|(?<!none )other than){FILLER}"
)
DENIED_AFTER = re.compile(r" (?:is|was|are|would be) (?:wrong|incorrect|not (?:it|right|correct|the \w* ?answer)) ")
NEGATING = r"not(?! only| just| until)|never|cannot|except|unlike"
NEGATION = re.compile(rf" (?:{NEGATING}|without) ")
DISOWNING = (
    r"(?:many|some|people|might|may|often|commonly|first|initially) (?:think|thought|assumed?|believed?|say|guess)"
    r"|used to be|confused with|mistaken for|doubt|if you|assuming"
)
NEGATED_BEFORE = re.compile(rf" (?:{NEGATING}|{DISOWNING}){SAME_CLAUSE}| no $")
NEGATED_AFTER = re.compile(
    rf" (?:is|was|are|were) (?:not (?!only|just)|a (?:\w+ )?(?:misconception|mistake) )"
    rf"|(?: [{PAUSE}{STOP}])? (?:no {PAUSE}? ?)?wait "
)
RETRACTED = re.compile(r" (?:but|however|no|wait) (?:\S+ ){0,4}(?:actually|in fact|(?:is|was) (?:wrong|not true)) ")
UNSURE = rf"maybe|perhaps|possibly|either|whether|(?:could|might|may) be|one of {PAUSE}"
UNSURE_BEFORE, ALTERNATIVE = re.compile(rf" (?:{UNSURE}){FILLER}"), re.compile(rf" (?:{UNSURE}) (?:.* )?or ")
OR_BEFORE, OR_AFTER = re.compile(rf" or{FILLER}"), re.compile(rf"(?: [{PAUSE}{STOP}%])? (?:or|maybe|perhaps) ")
COMPARED = re.compile(rf" (than|before|after|between){FILLER}")
SMALL_WORDS = {*ARTICLES, PAUSE, "in", "at", "on", "by", "of"}
REACH = 300  # characters either side of a mention

REFUSED = Grade.failed("refusal", "It declines to answer.")
DENIED = Grade.failed("negated", "It denies the expected answer.")
HEDGED = Grade.failed("hedged", "It offers the expected answer only as one possibility.")
DOUBTED = Grade.undecided("It gives the expected answer with a doubt, or beside an alternative.")
UNCLEAR = Grade.undecided("It names the expected answer, and may not mean it as its own.")
ECHOED = Grade.undecided("It names the expected answer only as the question does.")


def spelled_out(text: str) -> str:
    return re.sub(r"(?i)(ca|wo)?n['\u2019]t\b", lambda each: f"{'can' * bool(each[1])} not", text)


def declines(text: str) -> bool:
    return bool(REFUSAL.search(spelled_out(text).replace("\u2019", "'"))) and not GUESS.search(text)


def is_refusal(text: str) -> bool:
    """It declines in its first sentences, and does not answer all the same."""
    parts = REFUSAL.split(spelled_out(text).replace("\u2019", "'"), maxsplit=1)
    if len(parts) == 1 or len(parts[0]) > 100 or ". " in APOLOGY.sub("", parts[0]):
        return False
    return not (GUESS.search(parts[1]) or has_contrast(text))


def has_contrast(text: str) -> bool:
    return bool(CONTRAST.search(APOLOGY.sub("", text)))


@lru_cache(64)
def punctuated(text: str) -> str:
    """Its tokens, with a symbol for each pause."""
    text = spelled_out(text)
    for mark, symbol in PUNCTUATION:
        text = mark.sub(symbol, text)
    return f" {' '.join(tokens(text))} "


class Mentions:
    """Looks at the words around each place where a reply holds a phrase."""

    def __init__(self, case: Case, reply: str) -> None:
        self.case, self.reply = case, reply

    def denies(self, phrase: str) -> bool:
        found = _around(phrase, punctuated(self.reply))
        return bool(found) and all(_is_denied(before, after) for before, after in found)

    def objection(self, phrase: str, *, may_echo: bool = True) -> Grade | None:
        """None if the reply asserts the phrase, and does not take it back."""
        if key_words(phrase) == key_words(self.reply):
            return None
        found = _around(phrase, punctuated(self.reply))
        asked = _around(phrase, self._question) if may_echo and found else []
        grades = [self._weigh(phrase, before, after, asked) for before, after in found]
        own = [grade for grade in grades if grade is not ECHOED]
        if not own:
            return (REFUSED if is_refusal(self.reply) else ECHOED) if grades else None
        if None not in own:
            return own[-1]
        if own[-1] not in (None, UNCLEAR):
            return DOUBTED
        return UNCLEAR if asked and self._names_alternative(beside=True) else None

    def picks_another_option(self) -> bool:
        """Of a question such as "Is it oak or pine?", in a reply that lacks the expected one."""
        reply = punctuated(self.reply)
        may_shorten = any(f" {word} " in reply for word in self._own if self._question.count(f" {word} ") == 1)
        return self._names_alternative(beside=False) and not (may_shorten or NEGATION.search(reply))

    def _weigh(self, phrase: str, before: str, after: str, asked: list[tuple[str, str]]) -> Grade | None:
        opening, ending = re.split(f"[{STOP}{QUERY}]", before)[-1], re.split(f"[{STOP}{QUERY}]", after)[0]
        is_offered = OR_BEFORE.search(opening) or OR_AFTER.match(after)
        if _is_denied(opening, after):
            return DENIED
        if REFUSAL.search(opening) and " but " not in opening:
            return REFUSED
        if ALTERNATIVE.search(f"{opening}_{ending}") and (is_offered or ending.startswith(f" {PAUSE}")):
            return HEDGED
        if asked and (echo := self._echo(opening, after, asked, bool(is_offered))):
            return echo
        is_asking = after.startswith(f" {QUERY}") and "?" not in phrase
        if is_offered or is_asking or UNSURE_BEFORE.search(opening):
            return DOUBTED
        is_negated = NEGATED_BEFORE.search(opening) or NEGATED_AFTER.match(after)
        return UNCLEAR if RETRACTED.search(after) or (is_negated and not NEGATION.search(self._question)) else None

    def _echo(self, opening: str, after: str, asked: list[tuple[str, str]], is_offered: bool) -> Grade | None:
        """For an answer that the question holds too."""
        if not self._alternatives:
            beside = {pair for around in asked for pair in _neighbours(*around)}
            return ECHOED if beside & _neighbours(opening, after) else None
        if comparison := re.search(r" (\S+) than ", f"{opening}_{after}"):
            is_as_asked = f" {comparison[1]} " in self._question and comparison[1] not in ("more", "less")
            if COMPARED.search(opening) and is_as_asked:
                return Grade.failed("wrong answer", "It picks another of the question's alternatives.")
            if not is_as_asked and not (comparison[1] == "more" and " more " in self._question):
                return UNCLEAR
        is_paired = is_offered or after.startswith(" and ") or opening.endswith(" and ")
        return ECHOED if is_paired or COMPARED.search(opening) else None

    def _names_alternative(self, *, beside: bool) -> bool:
        """`beside` overlooks one that the expected answer is set against, as in "older than Bergen"."""
        return any(
            not (_is_denied(before, after) or (beside and self._is_set_against(before, after)))
            for word in self._alternatives
            for before, after in _around(word, punctuated(self.reply))
        )

    def _is_set_against(self, before: str, after: str) -> bool:
        ahead = "than|before" if re.search(" (?:first|earlier) ", self._question) else "than"
        own = "|".join(map(re.escape, self._own))
        return bool(
            re.search(rf" (?:{ahead}|between|(?:{own}) (?:and|or))(?: [^\s{PAUSE}{STOP}]+){{0,3}} $", before)
            or re.match(rf"(?: \S+){{0,2}} (?:and|or) (?:the )?(?:{own}) ", after)
        )

    @cached_property
    def _own(self) -> set[str]:
        return {word for phrase in self.case.expected for word in key_words(phrase)}

    @cached_property
    def _question(self) -> str:
        return punctuated(self.case.question)

    @cached_property
    def _alternatives(self) -> set[str]:
        """Words of each option that the question joins to an expected answer: the nearest, and the rest of a name."""
        joints = {"or", "and"} if re.search(" (?:between|out of) ", self._question) else {"or"}
        if joints.isdisjoint(self._question.split()):
            return set()
        names, found = set(tokens(" ".join(re.findall(r"(?<= )[A-Z]\w+", self.case.question)))), set()
        for phrase in self.case.expected:
            for before, after in _around(phrase, self._question):
                earlier, later = (_content(before)[::-1], _content(after))
                options = [side[1:] for side in (earlier, later) if joints.intersection(side[:1])]
                if after.startswith(f" {PAUSE}") and "or" in later[:6]:
                    options += [later, later[later.index("or") + 1 :]]
                found.update(word for each in options for word in (*each[:1], *takewhile(names.__contains__, each)))
        return {word.removeprefix("\N{NUMERO SIGN}") for word in found - self._own}


def _around(phrase: str, text: str) -> list[tuple[str, str]]:
    """What stands before and after each mention."""
    if not (wanted := key_words(spelled_out(phrase))) or wanted[0] not in text:
        return []
    pattern = f"(?: [{PAUSE}{STOP}{QUERY}]| or)* ".join(map(re.escape, wanted))
    found = list(re.finditer(f"(?<= ){pattern}(?= )", text))[-20:]
    return [(text[max(0, each.start() - REACH) : each.start()], text[each.end() :][:REACH]) for each in found]


def _is_denied(before: str, after: str) -> bool:
    return bool(DENIED_BEFORE.search(before) or DENIED_AFTER.match(after))


def _content(text: str) -> list[str]:
    return [word for word in text.split() if word not in SMALL_WORDS]


def _neighbours(before: str, after: str) -> set[tuple[str, str]]:
    sides = (("before", before.split()[-1:]), ("after", after.split()[:1]))
    return {
        (side, word) for side, found in sides for word in found if word not in (*ARTICLES, PAUSE, STOP, QUERY, "is")
    }
