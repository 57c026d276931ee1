"""Tells whether two messages report the same mistake, though dagcheck has reworded one of them.

A message is made of dagcheck's wording and of its subjects: the names, code and numbers that it quotes, and
the text of an exception. A rewording may add subjects or leave some out, but it does not exchange them.
"""

import re
from collections.abc import Collection

from dagcheck.model.regex import regex
from dagcheck.model.secret_search import MASK

QUOTED = r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|`[^`]*`"""
EXCEPTION = r"\b[A-Z]\w*(?:Error|Exception|Exit|Timeout|Failure|Warning)\b: .*"
CODE = r"\S*(?:[_/\d]|\w\.\w|[a-z][A-Z])\S*"
SUBJECT = regex(f"{QUOTED}|{EXCEPTION}|{CODE}", re.DOTALL)
SEVERAL_SUBJECTS = regex(r"\0(?:(?:, | and | or )\0)*")
WORD = regex(r"[\w*]+")
NAME = regex(r"(\w+)\(\)|'(\w+)'")
# The exceptions that each rule's mistakes raise. A group holds the part that names what is wrong.
SYMPTOMS = {
    "call-mismatch": r"TypeError: (.*argument.*)",
    "format-mismatch": r"KeyError: (.*)|IndexError: Replacement|Error: .*format",
    "lost-result": r"NoneType|AssertionError",
    "type-mismatch": r"TypeError",
    "unassigned-name": r"(?:Name|UnboundLocal)Error: (.*)",
    "undefined-name": r"NameError: (.*)",
    "unknown-method": r"(?:AttributeError: .* attribute|ImportError: cannot import name) ('\w+')",
}


def is_masked_differently(old: str, new: str) -> bool:
    """Whether they are equal, but for what one of them masks."""
    return any(
        MASK in masked and re.fullmatch(".+".join(map(re.escape, masked.split(MASK, 3))), other, re.DOTALL)
        for masked, other in ((old, new), (new, old))
    )


def is_reworded(old: str, new: str, ids: Collection[str]) -> bool:
    """`ids` are those of the DAG and the task, which either message may leave out."""
    if _wording(old) == _wording(new):
        return _subjects(old, ids) == _subjects(new, ids)
    before, after = _subjects(old, ids), _subjects(new, ids)
    return before <= after or after <= before


def is_symptom(failure: str, rule: str, message: str) -> bool:
    """Whether the exception in a failure's message can come of the mistake that a rule now reports."""
    symptom = re.search(SYMPTOMS[rule], failure) if rule in SYMPTOMS else None
    if symptom is None:
        return False
    names = {called or quoted for called, quoted in NAME.findall("".join(symptom.groups("")))}
    return not names or not names.isdisjoint(WORD.findall(message))


def _wording(message: str) -> str:
    """The message without its subjects. A list of them counts as one, and so does a plural."""
    return re.sub(r"s\b", "", SEVERAL_SUBJECTS.sub("\0", SUBJECT.sub("\0", message)))


def _subjects(message: str, ids: Collection[str]) -> set[str]:
    words = WORD.findall(" ".join(SUBJECT.findall(message)))
    return {word for word in words if MASK not in word}.difference(WORD.findall(" ".join(ids)))
