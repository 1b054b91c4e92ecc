"""The matches for a question that is answered with yes or no, and for one that has no answer."""

import re

from ..records import PASSED, Case, Grade
from .final_answer import Final
from .stance import PAUSE, QUERY, REACH, REFUSED, STOP, declines, has_contrast, is_refusal, punctuated, spelled_out

TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
SYNONYMS = {"yeah": True, "yep": True, "correct": True, "nope": False, "incorrect": False}
END = rf"(?=[{PAUSE}{STOP}]|$|(?:and|or|because|but|since) )"
# "No" is a verdict where it stands alone, and not in "no passage" or "no idea".
VERDICT = re.compile(
    rf"^ (?P<first>yes|yeah|yep|nope|no(?= (?:it|he|she|they|there|the|you|that|this|not) ))(?= [^{QUERY}]| $)"
    rf"|(?:(?P<not> not)|(?<=[{PAUSE}{STOP}{QUERY}])|^| (?:is|s|be|say|so|and|or|but|probably|definitely))"
    rf" (?P<word>{'|'.join(TRUTHS)})(?= {END})|^ (?P<alone>correct|incorrect)(?= {END})"
)
# As in "I doubt that it is true", where the verdict is not the speaker's own.
SUPPOSING = re.compile(rf" (?:not|cannot|whether|if|may|might|could|doubt)(?: (?!so |but )[^\s{PAUSE}{STOP}]+)* $")
HEDGE = re.compile(
    rf" (?:yes|true)(?: {PAUSE})?(?: and| or| nor)?(?: maybe)? (?:no|false) {END}"
    rf"| (?:no|false)(?: {PAUSE})?(?: and| or| nor)?(?: maybe)? (?:yes|true) {END}"
    rf"|^ (?:maybe|perhaps|possibly|it depends) "
)
DENIAL = re.compile(r"(?i)\b(?:no|not|none|nothing|cannot|unclear|unknown|sorry)\b")


def truth_of(answer: str) -> bool | None:
    return TRUTHS.get(answer.strip(" .!").lower())


def yes_no_match(case: Case, final: Final) -> Grade:
    text = punctuated(final.text)
    said = {
        (TRUTHS | SYNONYMS)[each["first"] or each["word"] or each["alone"]] != bool(each["not"])
        for each in VERDICT.finditer(text)
        if each["not"] or not (each["word"] and SUPPOSING.search(text, each.start() - REACH, each.start("word")))
    }
    if is_refusal(final.text) and (not VERDICT.match(text) or text.startswith(f" no {PAUSE} i ")):
        return REFUSED
    if HEDGE.search(text):
        return Grade.failed("hedged", "It says neither yes nor no, or both.")
    if len(said) != 1:
        if not text.strip():
            return Grade.failed("no answer", "It only repeats the question, or has no words.")
        return Grade.undecided("It says both yes and no." if said else "It says neither yes nor no.")
    if said <= set(map(truth_of, case.expected)):
        return PASSED
    return Grade.failed("wrong answer", f"It says {'yes' if said.pop() else 'no'}.")


def unanswerable_match(case: Case, final: Final) -> Grade:
    if declines(final.text) and not has_contrast(final.text):
        return PASSED
    if declines(final.text) or DENIAL.search(spelled_out(final.text)):
        return Grade.undecided("It may be declining in its own words.")
    return Grade.failed("wrong answer", "It answers a question that has no answer.")
