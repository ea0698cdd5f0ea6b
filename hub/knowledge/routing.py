"""Tells whether a question needs knowledge or only eyes."""

import re

from hub.knowledge.places import sought
from hub.knowledge.words import mentions, plain
from models.vqa import YES_OR_NO, Candidate

SURE = 0.7  # knowledge hardly ever improves on a VQA answer this probable

_PEOPLE = (
    r"(?:man|woman|person|boy|girl|guy|lady|child|kid|baby|player|athlete|actor|actress|singer|musician|artist|author"
    r"|celebrity|politician|president|owner|driver|rider|chef|neighbou?r|visitor|guest)"
)
_BEINGS = rf"(?:{_PEOPLE}|dog|cat|pet)"
_ASKS_NAME = re.compile(
    rf"\b(?:{_BEINGS}s|his|her|their) (?:first |last |full |sur)?name|\b{_BEINGS} named\b"
    rf"|\b(?:name (?:of )?|identify )(?:the|this|that) (?:(?:famous|young|old|little|\w+ing) )?{_BEINGS}\b"
)
_PERSONAL = re.compile(
    rf"\b(?:who|whos|whose|whom|how old|religion|ethnicity|nationality)\b|\b(?:he|she|{_PEOPLE}) called\b"
    rf"|^(?:which|what) (?:famous |us |american )?{_PEOPLE} (?:is|was|has|does|did|of|appears|plays|\w+ed)\b"
)
_CHOICE_OR_REQUEST = re.compile(r"\bor\b|\byou (?:tell|guess|name|identify|know)\b")
# Looking settles these, unless _KNOWLEDGE matches too.
_APPEARANCE = re.compile(
    r"\bcolou?rs?\b|\bhow many\b|\bwhat time is\b|\b(?:doing|wearing|holding|carrying|eating|looking)\b"
    r"|\b(?:say|read)s?$|^(?:what|where)(?:s| is| are)\b"
    r"|^(?:what|which) (?:animal|room|sport|game|number|letter|shape|side|hand|way|direction)s? (?:is|are)\b"
)
_KNOWLEDGE = re.compile(
    r"\b(?:known|term|types?|kinds?|breeds?|species|styles?|model|purpose|function|use[ds]?|mean\w*|indicate\w*"
    r"|signif\w+|represent\w*|symbol\w*|invent\w+|origin\w*|native|famous|popular|usual\w*|typical\w*|common\w*"
    r"|normal\w*|general\w*|often|average|likely|probabl\w+|best|maximum|could|would|should|might|must|need\w*"
    r"|can(?! (?:you see|be seen|be counted))|requir\w+|caus\w+|why|differen\w+|ingredients?|calories?|lifespan"
    r"|world|country|found|takes?)\b|(?<!made )\b(?:for|from)$"
    r"|^what(?:s| is) the (?!(?:\w+ )?(?:name|colou?r|shape|number) )\w+ (?:\w+ )?(?:of|for) "
)
_TERM = re.compile(r"\b(?:called|name of)\b")


def asks_for_name(question: str) -> bool:
    return bool(_ASKS_NAME.search(plain(question)))


def needs_knowledge(question: str, terms: bool = False) -> bool:
    """With `terms`, so does "what is this called?", which only retrieved entries can help with."""
    text = plain(question)
    if not text or _PERSONAL.search(text) or asks_for_name(question):  # a generative model must never name anyone
        return False
    if YES_OR_NO.match(text) and not _CHOICE_OR_REQUEST.search(text):
        return False
    return bool(_KNOWLEDGE.search(text) or (terms and _TERM.search(text))) or not _APPEARANCE.search(text)


def is_settled(question: str, by_sight: Candidate) -> bool:
    """Whether the VQA model is sure, or has picked one of the choices that the question offers."""
    is_choice = YES_OR_NO.match(plain(question)) and mentions(question, "or")
    return by_sight.score >= SURE or bool(is_choice and mentions(question, by_sight.text))


def takes_path(question: str, by_sight: Candidate, terms: bool = False) -> bool:
    """Whether the knowledge stages answer it, given the VQA model's best answer."""
    return not sought(question) and needs_knowledge(question, terms) and not is_settled(question, by_sight)
