"""The question encoder's input, the same in training and in the hub."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from models.answer_tree import Tokens
from models.blip.shape import END, LONGEST_PROMPT, MOST_TOKENS, START_OF_QUESTION

NO_METADATA = ("none",)


class Prompter:
    def __init__(self, tokenizer: Path, with_metadata: bool) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.encode_special_tokens = True  # a typed "[SEP]" stays text
        self._with_metadata = with_metadata

    def tokens(self, text: str, most: int = MOST_TOKENS - 2) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False).ids[:most])

    def prompt(self, question: str, metadata: Sequence[str] = ()) -> Tokens:
        """The question, [SEP], and each person's part of the metadata. If it is too long, each part loses its end."""
        asked = (START_OF_QUESTION, *self.tokens(question), END)
        if not self._with_metadata:
            return asked
        parts = metadata or NO_METADATA
        share = (LONGEST_PROMPT - len(asked) - 1) // len(parts)
        return (*asked, *(token for part in parts for token in self.tokens(part, share)), END)
