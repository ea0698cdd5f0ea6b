"""The passes that turn a question into words and typed slots, in the order that settles their conflicts."""

from dataclasses import dataclass, replace
from datetime import datetime

from hub.questions.language import references
from hub.questions.language.bounds import take_bound
from hub.questions.language.directory import Directory, nearest
from hub.questions.language.grammar import make_affirmative
from hub.questions.language.lexicon import all_words, table, word_set
from hub.questions.language.names import Names
from hub.questions.language.spelling import Speller
from hub.questions.language.things import Things
from hub.questions.language.times import mark_times
from hub.questions.language.tokens import Token, merge, positions, reach_back, singular, text_at, tokenize
from hub.questions.query import Bound, Ref, When
from models.library import Library
from models.sentences import SentenceEncoder


@dataclass(frozen=True)
class Marked:
    text: str
    tokens: list[Token]
    when: When | None
    bound: Bound | None
    excluded: tuple[Ref, ...]
    clause: list[Token]
    """A closing "when ...", "before ..." or "after ...", taken off the tokens."""


def _plain_tokens(text: str) -> list[Token]:
    """Without contractions, fillers and whatever comes before the question itself."""
    tokens = tokenize(text)
    for start, end, rewritten in reversed(list(table("rewrites").scan(tokens))):
        words, old = rewritten.split(), tokens[start:end]
        if len(words) != len(old):
            old = [Token("", old[0].start + n, old[-1].end) for n in range(len(words))]
        tokens[start:end] = [Token(word, was.start, was.end) for word, was in zip(words, old, strict=True)]
    while (preamble := table("preambles").match(tokens, 0)) and preamble[0] < len(tokens):
        if preamble[1] == "before_a_question" and tokens[preamble[0]].text not in word_set("asking"):
            break
        tokens = [replace(tokens[preamble[0]], capital=False), *tokens[preamble[0] + 1 :]]
    return tokens[:-1] if text_at(tokens, len(tokens) - 1) == "kinsight" else tokens


def _clause_start(tokens: list[Token]) -> int:
    texts = [token.text for token in tokens]
    for index in range(2, len(texts)):
        if texts[index] not in ("when", "while", "before", "after") or "born" in texts[index - 1 :]:
            continue
        rest = [text for text in texts[index + 1 :] if text != "TIME"]
        # "Who used it before Ben?" means before Ben did. In a room, "before Ben" is no clause.
        stands_for_a_deed = rest == ["PERSON"] and texts[index] != "when" and {"DEVICE", "it"} & set(texts[:index])
        if len(rest) < 2 and not stands_for_a_deed:
            continue
        is_a_whole_question = word_set("whole_question") & set(texts[:index])
        introduces = texts[index - 1] in ("of", "know", "remember", "recall", "notice", "see", "PERSON")
        if is_a_whole_question and not (introduces and texts[0] not in ("where", "who", "how")):
            return index if {"PERSON", "DEVICE", "it"} & set(texts[index:]) else len(texts)
    return len(texts)


class Entities:
    def __init__(self, library: Library, vocabulary: frozenset[str], directory: Directory, things: Things) -> None:
        self._library = library
        self._directory = directory
        self._things = things
        self._common = vocabulary | all_words() | references.kin_words()
        self._speller = Speller(self._common, directory, things, self._is_english)
        self._names = Names(directory, self.is_common, self._is_english)

    def is_common(self, word: str) -> bool:
        """Whether questions use this word in an ordinary sense."""
        return word in self._common

    def _is_english(self, word: str) -> bool:
        knows = self._library.get(SentenceEncoder).knows
        return knows(word) or any(word.endswith(end) and knows(word.removesuffix(end)) for end in ("s", "ing"))

    def mark(self, text: str, now: datetime, about_a_photo: bool, spoken: bool = False) -> Marked:
        tokens = _plain_tokens(text)
        if spoken:
            self._speller.repair_hearing(tokens)
        if not about_a_photo:
            self._speller.repair_spelling(tokens)
        self._names.mark_full_names(tokens, text)
        self._directory.long_values.mark(tokens, "VALUE")
        self._directory.long_titles.mark(tokens, "EVENT")
        bound = None if about_a_photo else take_bound(tokens, text)
        when = mark_times(tokens, text, now)
        self._things.mark(tokens, text, self._speller.is_unclaimed)
        for start, end, place in reversed(list(table("places").scan(tokens))):
            merge(tokens, reach_back(tokens, start, {"in", "on"} if place == "VIEW" else ()), end, place)
        self._names.mark_first_names(tokens, text)
        references.mark_figures(tokens, text)
        references.mark_kin(tokens)
        self._mark_events_and_values(tokens)
        self._names.mark_unknown_names(tokens, text, capitals_only=about_a_photo)
        for index in positions(
            tokens, lambda token: token.capital and token.is_word and not self.is_common(token.text)
        ):
            self._mark_value(tokens, index, "VALUE", singular(tokens[index].text))
        references.mark_pronouns(tokens)
        references.mark_references(tokens, text, about_a_photo)
        excluded = references.take_exceptions(tokens)
        if about_a_photo:
            return Marked(text, tokens, when, bound, excluded, [])
        make_affirmative(tokens)
        end = _clause_start(tokens)
        return Marked(text, tokens[:end], when, bound, excluded, tokens[end:])

    def _mark_events_and_values(self, tokens: list[Token]) -> None:
        titles, nouns = self._directory.title_words, word_set("event_nouns")
        texts = {token.text for token in tokens}
        asks_for_a_time = texts & {"when", "time", "day"} or {"where", "TIME"} <= texts
        plans = asks_for_a_time and not texts & {"did", "was", "were", "DEVICE", "ROOM", "born", "birthday"}
        for index in positions(tokens, lambda token: token.is_word):
            word, before = singular(tokens[index].text), text_at(tokens, index - 1)
            rare = not self.is_common(tokens[index].text) and not self.is_common(word)
            attributes = self._directory.attributes_with(word) if rare else []
            is_job = word in word_set("jobs") or attributes == ["occupation"]
            # "When is football?": in a question about plans, even an ordinary word can name an event.
            ordinary = plans and word not in all_words() and before not in ("PERSON", "i", "we", "to")
            in_title = (rare or is_job or ordinary) and self._is_in_a_title(word)
            as_value = before in ("a", "an", "as") if is_job else attributes and before in word_set("before_values")
            before_noun = text_at(tokens, index + 1) in nouns and (rare or is_job or word in titles)
            if tokens[index].text in nouns or before_noun or (in_title and not as_value):
                self._mark_value(tokens, index, "EVENT", word)
            elif tokens[index].text in word_set("languages") or attributes == ["language"]:
                self._mark_value(tokens, index, "LANGUAGE", word)
            elif is_job and not (word == "cook" and before not in ("a", "the")):
                self._mark_value(tokens, index, "JOB", word)
            elif attributes and (
                tokens[index].capital or before in word_set("before_values") or not self._is_english(word)
            ):
                self._mark_value(tokens, index, "VALUE", word)

    def _is_in_a_title(self, word: str) -> bool:
        titles = self._directory.title_words
        if titles.intersection((word, f"{word}{word[-1]}ing", f"{word.removesuffix('e')}ing")):
            return True
        return not self._is_english(word) and nearest(word, titles) is not None

    @staticmethod
    def _mark_value(tokens: list[Token], index: int, slot: str, word: str) -> None:
        """Makes the word a slot, or adds it to one of the same kind just before it."""
        joins = text_at(tokens, index - 1) == slot and slot != "LANGUAGE"
        merge(tokens, index - joins, index + 1, slot, (*(tokens[index - 1].value if joins else ()), word))

    def title_words(self, tokens: list[Token]) -> list[str]:
        """Ordinary words that a title in the calendar has too, as in "When is school?"."""
        words = (singular(token.text) for token in tokens if token.is_word)
        return [word for word in words if word in self._directory.title_words and word not in word_set("calendar_talk")]
