"""Reads what a question demands of people: "born in Oslo and older than my brother"."""

from collections.abc import Sequence
from dataclasses import replace

from hub.questions.language.directory import SEARCHABLE
from hub.questions.language.lexicon import table, word_set
from hub.questions.language.references import ME, refs_in
from hub.questions.language.time_phrases import decade_at, number_at
from hub.questions.language.tokens import Token, singular, text_at
from hub.questions.query import (
    AgeAgainst,
    AnyOf,
    BornIn,
    Condition,
    HasKin,
    HasValue,
    Is,
    Kin,
    Not,
    Ref,
    RelatedTo,
    SharesWith,
    When,
)

_AGE_SIGNS = {"older": 1, "over": 1, "above": 1, "before": 1, "earlier": 1, "younger": -1, "under": -1, "below": -1,
              "after": -1, "later": -1}  # fmt: skip
_AGE_GROUPS = {
    **dict.fromkeys(("adult", "adults"), AgeAgainst(1, 17)),
    **dict.fromkeys(("minor", "minors"), AgeAgainst(-1, 18)),
}
_AGE_BOUNDS = {"more": (1, 0), "least": (1, -1), "less": (-1, 0), "most": (-1, 1)}
_TYPED = {"JOB": "occupation", "LANGUAGE": "language"}

Step = tuple[int, Condition] | None


def after_which(tokens: Sequence[Token]) -> tuple[Condition, ...]:
    """Who may be the answer to "which man ...?", "which doctor ...?" or "which of the kids ...?"."""
    if len(tokens) < 3 or tokens[0].text not in ("which", "who"):
        return ()
    token = tokens[1] if tokens[0].text == "which" else Token("")
    kind = table("kinds_of_people").get([token.text])
    if kind in ("male", "female"):
        return (HasValue("gender", (kind,)),)
    if kind == "adult" or (token.text == "KIN" and token.value.word in ("kid", "child", "children")):
        return (_AGE_GROUPS[kind or "minor"],)
    if token.text == "JOB":
        return (HasValue("occupation", token.value),)
    at = 2 + (tokens[1].text == "one")
    group = refs_in(tokens[at]) if at < len(tokens) and tokens[at - 1].text in ("of", "among") else ()
    if token.text == "KIN":
        group = (replace(ME, hops=(token.value,)),)
    # Whoever asks is one of the family, but no relative of their own.
    is_family = any(kin.word.startswith("relative") for ref in group for kin in ref.hops)
    is_definite = not is_family and all(ref.kind in ("named", "me") for ref in group)
    return (AnyOf(tuple(map(Is, group))),) if group and is_definite else ()


class ConditionReader:
    """One walk through a question. People who are not part of a condition are its subjects."""

    def __init__(self, tokens: Sequence[Token], when: When | None, attribute: str | None):
        self._tokens = tokens
        self._when = when
        self._attribute = attribute
        self._cues = {end: name for _, end, name in table("attributes").scan(tokens)}
        self._cue: str | None = None
        self.subjects: list[Ref] = []
        self.conditions: list[Condition] = []
        self.used: set[int] = set()
        """The positions of the tokens that became conditions."""
        self._walk()

    def _walk(self) -> None:
        index, negated = 0, False
        while index < len(self._tokens):
            self._cue = self._cues.get(index, self._cue)
            readers = (self._related, self._shared, self._alike, self._aged, self._slot, self._spelt_out)
            if step := next(filter(None, (read(index) for read in readers)), None):
                self.used.update(range(index, step[0]))
                index = step[0]
                self.conditions.append(Not(step[1]) if negated else step[1])
                negated = False
                continue
            word = self._tokens[index].text
            # A question that opens with "isn't" asks the same as one that opens with "is".
            negated = negated or (word in ("not", "never") and index > 1)
            self.subjects += refs_in(self._tokens[index])
            index += 1

    def _person_at(self, index: int) -> Ref | None:
        return self._tokens[index].value if text_at(self._tokens, index) == "PERSON" else None

    def _related(self, index: int) -> Step:
        if not (found := table("related").match(self._tokens, index)):
            return None
        end, kin = found[0], Kin(found[1], plural=found[1] != "spouse")
        if text_at(self._tokens, end) in ("a", "an") and text_at(self._tokens, end + 1) == "JOB":
            job = self._tokens[end + 1].value
            return end + 2, RelatedTo(kin, Ref("holder", f"the {' '.join(job)}", job=job))
        other = self._person_at(end)
        return (end + 1, RelatedTo(kin, other)) if other else (end, HasKin(kin))

    def _shared(self, index: int) -> Step:
        words = [token.text for token in self._tokens[index : index + 6]]
        if words[0] in ("share", "shares") and (
            other := next(filter(None, map(self._person_at, range(index, index + 5))), None)
        ):
            named = [name for at, name in self._cues.items() if index < at <= index + 5]
            return (len(self._tokens), SharesWith(named[0], other)) if named else None
        if words[0] != "same" or "as" not in words or not (other := self._person_at(index + words.index("as") + 1)):
            return None
        end = index + words.index("as") + 2
        named = [name for at, name in self._cues.items() if index < at < end]
        named = named or [{"year": "age", "day": "birthday"}[word] for word in words[1:2] if word in ("year", "day")]
        attribute = named[0] if named else self._cue or self._attribute
        return (end, SharesWith(attribute, other)) if attribute else None

    def _alike(self, index: int) -> Step:
        """Works where I work."""
        found = table("alike").match(self._tokens, index) if index else None
        if not found or not (other := self._person_at(index + 1)):
            return None
        attribute = self._cue or self._attribute if found[1] == "same" else found[1]
        return (found[0], SharesWith(attribute, other)) if attribute else None

    def _aged(self, index: int) -> Step:
        word = self._tokens[index].text
        born = any(token.text == "born" for token in self._tokens[:index])
        if word in _AGE_SIGNS and (born or word not in ("before", "after", "earlier", "later")):
            at = index + 1 + (text_at(self._tokens, index + 1) == "than")
            if other := self._person_at(at):
                return (at + 1, AgeAgainst(_AGE_SIGNS[word], other)) if at > index + 1 or born else None
            if number := number_at(self._tokens, at):
                return number[0], AgeAgainst(_AGE_SIGNS[word], number[1])
        bound = table("bounds").match(self._tokens, index)
        if bound and (years := number_at(self._tokens, bound[0])) and text_at(self._tokens, years[0]) in ("", "years"):
            sign, shift = _AGE_BOUNDS[bound[1]]
            return years[0], AgeAgainst(sign, years[1] + shift)
        is_owned = word == "in" and text_at(self._tokens, index + 2) == "'s"  # "in her thirties"
        if is_owned and (decade := decade_at(self._tokens, index + 3)):
            return decade[0], AgeAgainst(0, decade[1], years=10)
        if word in _AGE_GROUPS:
            return index + 1, _AGE_GROUPS[word]
        number = number_at(self._tokens, index)
        is_an_age = number and number[1] < 130 and text_at(self._tokens, number[0] + 1) not in _AGE_SIGNS
        if number and is_an_age and word != "one" and text_at(self._tokens, number[0]) in ("", "years"):
            return number[0], AgeAgainst(0, number[1])
        return (index + 1, BornIn(self._when)) if word == "TIME" and born and self._when else None

    def _slot(self, index: int) -> Step:
        token = self._tokens[index]
        if token.text == "SIDE":
            return index + 1, token.value
        if token.text == "KIN":
            return index + 1, HasKin(token.value)
        if token.text in _TYPED:
            return index + 1, HasValue(_TYPED[token.text], token.value)
        if token.text in ("VALUE", "EVENT"):
            return index + 1, HasValue(self._searchable(), token.value)
        if (cue := table("cues").match(self._tokens, index)) and cue[1] in ("men", "women"):
            return cue[0], HasValue("gender", ("male" if cue[1] == "men" else "female",))
        return None

    def _searchable(self) -> str | None:
        return self._cue if self._cue in SEARCHABLE else None

    def _spelt_out(self, index: int) -> Step:
        """A value that the graph may not hold, which must fail its condition rather than drop out of it."""
        token, before = self._tokens[index], text_at(self._tokens, index - 1)
        if not token.is_word or token.text in word_set("function") | word_set("no_values") or index + 1 in self._cues:
            return None
        if before in ("a", "an") and table("attributes").match(self._tokens, index):  # "a phone number"
            return None
        cue_end = index - (before in word_set("articles"))
        after_cue = cue_end in self._cues and text_at(self._tokens, cue_end - 1) in word_set("before_values")
        if not after_cue and before not in ("a", "an"):
            return None
        if after_cue and self._cue == "birthplace" and (cue_end < index or token.text in word_set("time_words")):
            return None  # "born in the spring" and "born in a hospital" name no town
        if text_at(self._tokens, index + 1) == "JOB":
            return index + 2, HasValue("occupation", (singular(token.text), *self._tokens[index + 1].value))
        return index + 1, HasValue(self._searchable() if after_cue else "occupation", (singular(token.text),))
