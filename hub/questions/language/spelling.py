"""Mends slips of typing and of speech recognition. Names are never mended here: one letter makes another person."""

from collections.abc import Callable
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hub.questions.language.directory import Directory
from hub.questions.language.lexicon import word_set
from hub.questions.language.things import Things
from hub.questions.language.tokens import Token, singular, text_at


class Speller:
    def __init__(self, common: frozenset[str], directory: Directory, things: Things, is_english: Callable[[str], bool]):
        self._common, self._directory, self._things, self._is_english = common, directory, things, is_english
        self._spellings = sorted(word for word in common | things.words if word.islower() and len(word) > 2)

    def is_unclaimed(self, word: str) -> bool:
        return word not in self._common and word not in self._directory.first_names

    def repair_hearing(self, tokens: list[Token]) -> None:
        """Undoes what speech recognisers commonly make of "who", "is", "off" and the names of devices."""
        texts = [token.text for token in tokens]
        if texts[:1] in (["he"], ["we"], ["you"], ["it"]) and text_at(tokens, 1) in word_set("reported_actions"):
            tokens[0] = replace(tokens[0], text="who")
        if texts[:3] == ["it", "is", "the"]:
            del tokens[0]
        switches = bool(word_set("switching").intersection(texts)) and not {"on", "off"}.intersection(texts)
        for index, token in enumerate(tokens):
            if switches and token.text in ("of", "one"):
                tokens[index] = replace(token, text="off" if token.text == "of" else "on")
            elif text_at(tokens, index - 1) == "the" and len(token.text) > 3 and self.is_unclaimed(token.text):
                near = process.extractOne(token.text, self._things.words, scorer=OSA.distance, score_cutoff=1)
                tokens[index] = replace(token, text=near[0]) if near else token

    def repair_spelling(self, tokens: list[Token]) -> None:
        directory = self._directory
        for index, token in enumerate(tokens):
            word = token.text
            if not token.is_word or len(word) < 3 or not self.is_unclaimed(word) or word in self._things.words:
                continue
            if word in directory.family_names or word[:-1] in directory.familiar_names or self._is_english(word):
                continue
            if token.capital or directory.attributes_with(word) or singular(word) in directory.title_words:
                continue
            if process.extractOne(word, directory.familiar_names.keys(), scorer=OSA.distance, score_cutoff=1):
                continue
            near = [hit[0] for hit in process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=1)]
            # Swapped letters are the commonest slip, then a missed one.
            near.sort(key=lambda right: (sorted(right) != sorted(word), right not in self._things.words, -len(right)))
            names_a_thing = near and {near[0], text_at(tokens, index + 1)} <= self._things.words  # "the bak door"
            if near and (len(word) > 3 or sorted(near[0]) == sorted(word) or names_a_thing):
                tokens[index] = replace(token, text=near[0])
