"""Finds names in a question. A name that nobody bears is still a name, so that it gets "unknown" and not a guess."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import OSA

from hub.questions.language.directory import Directory, nearest, sound_of
from hub.questions.language.lexicon import word_set
from hub.questions.language.tokens import Token, merge, positions, text_at
from hub.questions.query import Ref

_GENDER_OF_TITLE = {"mr": "male", "sir": "male", "mrs": "female", "ms": "female", "miss": "female"}
_BEFORE_UNKNOWN_NAMES = {"is", "was", "does", "did", "has", "have", "had", "see", "than"}
_NAMED_MODALS = {"will", "may"}


def _named(tokens: list[Token], start: int, end: int, text: str, ids: Sequence[str]) -> None:
    start -= text_at(tokens, start - 1) in word_set("titles")
    words = text[tokens[start].start : tokens[end - 1].end]
    gender = _GENDER_OF_TITLE.get(tokens[start].text)
    merge(tokens, start, end, "PERSON", Ref("named", words, tuple(ids), gender=gender))


def _split_possessive(tokens: list[Token], index: int) -> None:
    """Turns "annas" into "anna" and "'s"."""
    token = tokens[index]
    name = Token(token.text[:-1], token.start, token.end - 1, token.capital)
    tokens[index : index + 1] = [name, Token("'s", token.end - 1, token.end)]


class Names:
    def __init__(self, directory: Directory, is_common: Callable[[str], bool], is_english: Callable[[str], bool]):
        self._directory = directory
        self._is_common = is_common
        self._is_english = is_english

    def mark_full_names(self, tokens: list[Token], text: str) -> None:
        for start, end, ids in reversed(list(self._directory.full_names.scan(tokens))):
            plain = not tokens[end - 1].capital and all(self._is_common(token.text) for token in tokens[start:end])
            if not plain or (self._directory.familiar & set(ids) and self._stands_like_a_name(tokens, start)):
                _named(tokens, start, end, text, ids)

    def mark_first_names(self, tokens: list[Token], text: str) -> None:
        for index in positions(tokens, lambda token: token.is_word):
            word = tokens[index].text
            stem_is_name = word.endswith("s") and word[:-1] in self._directory.familiar_names
            is_no_word = word not in self._directory.first_names and not self._is_common(word)
            if stem_is_name and is_no_word and not self._after_article(tokens, index):
                _split_possessive(tokens, index)
            if ids := self._bearers(tokens, index):
                end, ids = self._with_surname(tokens, index + 1, ids)
                _named(tokens, index, end, text, ids)

    def mark_unknown_names(self, tokens: list[Token], text: str, capitals_only: bool) -> None:
        for index in positions(tokens, lambda token: token.is_word and not self._is_common(token.text)):
            end = index + 1
            while end < len(tokens) and tokens[end].capital and tokens[end].is_word:
                end += 1
            if self._is_unknown_name(tokens, index, end, capitals_only):
                _named(tokens, index, end, text, ())

    def _is_unknown_name(self, tokens: Sequence[Token], index: int, end: int, capitals_only: bool) -> bool:
        token, before, after = tokens[index], text_at(tokens, index - 1), text_at(tokens, end)
        if self._after_article(tokens, index) or before == "'s" or (capitals_only and not token.capital):
            return False
        if after == "'s" or before in word_set("titles") - {"little"}:
            return True
        if token.capital:
            return before in word_set("before_names") - {"for"} or after in ("who", "that")
        if token.text.endswith(("ing", "ed", "ly")) or before not in _BEFORE_UNKNOWN_NAMES:
            return False
        asker = text_at(tokens, index - 2)
        # "Who is zelda?" names someone; "what is plywood?" and "who has freckles?" do not.
        is_predicate = (asker == "what" and not after) or (
            asker in ("who", "PERSON", "GROUP", "ROOM") and before != "is"
        )
        return not is_predicate and (before not in ("have", "has", "had") or asker in ("", "long", "where"))

    def _after_article(self, tokens: Sequence[Token], index: int) -> bool:
        describing = word_set("colours") | word_set("looks")
        before = text_at(tokens, index - 1 - (text_at(tokens, index - 1) in describing))
        return before in word_set("determiners") - {"this", "that", "what", "both", "either"} or before == "many"

    def _stands_like_a_name(self, tokens: Sequence[Token], index: int) -> bool:
        before, after = text_at(tokens, index - 1), text_at(tokens, index + 1)
        if after == "'s" or (before in ("it", "this", "that") and after in ("who", "that")):
            return True
        if before in ("old", "where", "when", "what") and after in ("is", "was", "lives", "works", "does"):
            return tokens[index].text not in word_set("function") - _NAMED_MODALS
        if tokens[index].text in word_set("function"):
            acts = after in word_set("reported_actions") | {"or", "and", "is", "was", "has", "does", "did"}
            follows = before in word_set("before_names") - {"when", "if"} | {"either", "before", "after", "without"}
            return tokens[index].text in _NAMED_MODALS and (follows or (acts and before in ("", "when", "if")))
        return not before or before in word_set("before_names") or before == "KIN" or before in word_set("titles")

    def _bearers(self, tokens: Sequence[Token], index: int) -> list[str]:
        directory, token = self._directory, tokens[index]
        word = token.text
        is_a_namesake = text_at(tokens, index - 1) == "which" and len(directory.familiar_names.get(word, ())) > 1
        if self._after_article(tokens, index) and not is_a_namesake:
            return []
        in_place = self._stands_like_a_name(tokens, index)
        if self._is_common(word):
            if token.capital and word not in word_set("function") - _NAMED_MODALS:
                return directory.first_names.get(word, [])
            return directory.first_names[word] if in_place and word in directory.familiar_names else []
        if ids := directory.first_names.get(word):
            is_plain_word = word not in directory.familiar_names and self._is_english(word)
            return ids if token.capital or in_place or not is_plain_word else []
        if not (token.capital or in_place) or directory.attributes_with(word):
            return []
        if word in directory.family_names and (token.capital or not self._is_english(word) or index):
            return directory.family_names[word]
        return directory.familiar_names.get(self._slip_for(word) or "", [])

    def _slip_for(self, word: str) -> str | None:
        """The one familiar name that this is a misspelling of. Tim is not Tom, and Mario is not Maria."""
        if len(word) > 2 and (names := self._directory.sounds.get(sound_of(word))):
            return names[0] if len(names) == 1 else None
        if self._is_english(word):
            return None
        near = [
            name
            for name in self._directory.familiar_names
            if OSA.distance(word, name, score_cutoff=1) <= 1
            and (
                sorted(word) == sorted(name)
                or (word[-1] == name[-1] and len(name) >= (6 if len(word) == len(name) else 4))
            )
        ]
        return near[0] if len(near) == 1 else None

    def _with_surname(self, tokens: Sequence[Token], end: int, ids: list[str]) -> tuple[int, list[str]]:
        """Takes in a surname after a first name. One that does not fit makes it somebody else."""
        if end >= len(tokens) or not tokens[end].is_word or self._is_common(tokens[end].text):
            return end, ids
        word, families = tokens[end].text, self._directory.family_names
        stem = word.removesuffix("s")
        family = nearest(word, families.keys()) or (stem if stem in families else "")
        if fitting := [one for one in ids if one in families.get(family, ())]:
            return end + 1, fitting
        is_another_name = word in self._directory.first_names or self._directory.attributes_with(word)
        return (end + 1, []) if (tokens[end].capital or word in families) and not is_another_name else (end, ids)
