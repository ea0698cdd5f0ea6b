"""Keeps an outsider's name from being written as the household's name that differs only in its ending.

Whisper, once told to expect Daniel, writes Daniel for Danielle. Without the prompt it tells the two apart.
"""

import re
from collections import defaultdict
from functools import cache

from rapidfuzz.distance import Prefix
from tokenizers import Tokenizer

from models.speech.decoding import Branch, Decoding
from models.speech.expectations import NO_TIMESTAMPS, Expectations

STEM = 3  # letters that two such names share at least
LONGEST_ENDING = 3
PLAUSIBLE = -3.0  # log probability; below it, Whisper knows neither name, and the household's stands
# Endings that are spoken alike, as in Ann and Anne, Sara and Sarah, or Marc and Mark.
_SAME_ENDINGS = ({"", "e", "h", "s", "es"}, {"i", "y", "ie", "ee", "ey"}, {"c", "k", "ck"})


def with_names_checked(
    tokens: tuple[int, ...], decoding: Decoding, unprompted: Branch, expected: Expectations, tokenizer: Tokenizer
) -> tuple[int, ...]:
    """The transcript, with each expected name replaced by a similar one that Whisper prefers when it expects none."""
    doubts = [
        (start, end, rivals)
        for start in range(len(tokens))
        for end in range(start + 1, len(tokens))
        if tokens[start:end] in expected.names and not expected.continues_word[tokens[end]]
        if (rivals := [one for one in _rivals(tokenizer, tokens[start:end]) if (one,) not in expected.names])
    ]
    if not doubts:
        return tokens
    steps = decoding.extend([(unprompted, [NO_TIMESTAMPS, *tokens[:start]]) for start, _, _ in doubts])
    for (start, end, rivals), step in reversed(list(zip(doubts, steps, strict=True))):
        scores = step.log_probabilities
        rival = rivals[int(scores[rivals].argmax())]
        if scores[rival] > max(scores[tokens[start]], PLAUSIBLE):
            word = _completed(rival, step.branch, decoding, expected)  # "Mark" may be the start of "Marko"
            if _ends_differently(tokenizer.decode(tokens[start:end]), tokenizer.decode(word)):
                tokens = (*tokens[:start], *word, *tokens[end:])
    return tokens


def _completed(first: int, branch: Branch, decoding: Decoding, expected: Expectations) -> list[int]:
    word = [first]
    for _ in range(LONGEST_ENDING):
        (step,) = decoding.extend([(branch, word[-1:])])
        branch, token = step.branch, int(step.log_probabilities.argmax())
        if not expected.continues_word[token]:
            break
        word.append(token)
    return word


def _rivals(tokenizer: Tokenizer, name: tuple[int, ...]) -> list[int]:
    word = tokenizer.decode(name).strip()
    similar = _capitalised(tokenizer).get(word[:STEM], ())
    return [token for other, token in similar if token != name[0] and _ends_differently(word, other)]


def _ends_differently(name: str, other: str) -> bool:
    if name[-1] == other[-1]:  # Kristin and Kristen
        return False
    shared = name[: Prefix.similarity(name, other)]
    endings = {name.removeprefix(shared), other.removeprefix(shared)}
    silent = {"", shared[-1], "y" if shared.endswith("e") else ""}
    return max(map(len, endings)) <= LONGEST_ENDING and not any(map(endings.issubset, (silent, *_SAME_ENDINGS)))


@cache
def _capitalised(tokenizer: Tokenizer) -> dict[str, list[tuple[str, int]]]:
    """The tokens that are a capitalised word, by their stem. Ġ is the tokenizer's space."""
    words = defaultdict(list)
    for piece, token in tokenizer.get_vocab().items():
        if re.fullmatch(f"Ġ[A-Z][a-z]{{{STEM - 1},}}", piece):
            words[piece[1 : STEM + 1]].append((piece[1:], token))
    return words
