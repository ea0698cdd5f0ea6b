"""What is left out of BLIP: attention heads, feed-forward neurons and tokens. Plain data, applied with NumPy."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from models.blip.shape import DECODER, ENCODER, HEAD, HEAD_WIDTH, LAYERS, VISION
from models.weights import Array

STOCK_PRUNING = Path(__file__).with_name("pruning.npz")  # from script/export/blip/
_BY_TOKEN = (*(f"{bert}.embeddings.word_embeddings.weight" for bert in (ENCODER, DECODER)), f"{HEAD}.bias")
_UNSPELLED_TOKENS = 2  # rows after the tokenizer's last; the first of them starts an answer


class Sublayer(NamedTuple):
    """Some linear layers make its units, and one reads them. All are named as in the checkpoint."""

    kind: Literal["heads", "neurons"]
    makers: tuple[str, ...]
    reader: str

    @property
    def unit_width(self) -> int:
        return HEAD_WIDTH if self.kind == "heads" else 1


def _sublayers() -> Iterator[Sublayer]:
    for n in range(LAYERS):
        layer = f"{VISION}.encoder.layers.{n}"
        yield Sublayer("heads", (f"{layer}.self_attn.qkv",), f"{layer}.self_attn.projection")
        yield Sublayer("neurons", (f"{layer}.mlp.fc1",), f"{layer}.mlp.fc2")
        for layer in (f"{bert}.encoder.layer.{n}" for bert in (ENCODER, DECODER)):
            for name in f"{layer}.attention", f"{layer}.crossattention":
                makers = tuple(f"{name}.self.{kind}" for kind in ("query", "key", "value"))
                yield Sublayer("heads", makers, f"{name}.output.dense")
            yield Sublayer("neurons", (f"{layer}.intermediate.dense",), f"{layer}.output.dense")


SUBLAYERS = {sublayer.reader: sublayer for sublayer in _sublayers()}
_MADE_BY = {maker: sublayer for sublayer in SUBLAYERS.values() for maker in sublayer.makers}


class Cut(NamedTuple):
    kept: Array  # for each unit, whether it stays
    shift: Array  # for the reader's bias: what the other units added on average
    # For each channel that goes: some of those that stay, and the blend of them that takes its place.
    stand_ins: Array = np.zeros((1, 0), np.int16)
    blend: Array = np.zeros((1, 0), np.float16)


@dataclass(frozen=True)
class Pruning:
    """Without arguments, it keeps everything."""

    cuts: Mapping[str, Cut] = field(default_factory=dict)  # by the sublayer's reader
    tokens: Array | None = None  # for each of the tokenizer's, whether it stays

    def weights(self, whole: Mapping[str, Array]) -> Mapping[str, Array]:
        """The checkpoint with smaller tensors, each cut as it is read."""
        return _PrunedWeights(whole, self)

    def tokenizer(self, whole: Path) -> str:
        """The tokenizer's JSON, renumbered. It spells a word that is gone from the pieces that are left."""
        tokenizer = json.loads(whole.read_bytes())
        if self.tokens is not None:
            ids = tokenizer["model"]["vocab"]
            kept = sorted((token for token in ids if self.tokens[ids[token]]), key=ids.get)
            tokenizer["model"]["vocab"] = {token: number for number, token in enumerate(kept)}
        return json.dumps(tokenizer)

    def save(self, path: Path) -> None:
        arrays = {f"{name}/{part}": value for name, cut in self.cuts.items() for part, value in cut._asdict().items()}
        np.savez_compressed(
            path, allow_pickle=False, **arrays, **{} if self.tokens is None else {"tokens": self.tokens}
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            names = (name for name in SUBLAYERS if f"{name}/kept" in saved)
            cuts = {name: Cut(*(saved[f"{name}/{part}"] for part in Cut._fields)) for name in names}
            return cls(cuts, saved.get("tokens"))


class _PrunedWeights(Mapping[str, Array]):
    def __init__(self, whole: Mapping[str, Array], pruning: Pruning) -> None:
        self._whole, self._cuts, self._tokens = whole, pruning.cuts, pruning.tokens

    def __getitem__(self, key: str) -> Array:
        tensor, (layer, _, part) = self._whole[key], key.rpartition(".")
        if layer in self._cuts:
            tensor = self._reading(layer, tensor) if part == "weight" else tensor + self._cuts[layer].shift
        elif layer in _MADE_BY and (reader := _MADE_BY[layer].reader) in self._cuts:
            tensor = tensor[np.resize(self._channels(reader), len(tensor))]  # a fused "qkv" has each channel thrice
        elif key in _BY_TOKEN and self._tokens is not None:
            tensor = tensor[np.append(self._tokens, [True] * _UNSPELLED_TOKENS)]
        return tensor

    def _reading(self, reader: str, weight: Array) -> Array:
        cut, stays = self._cuts[reader], self._channels(reader)
        blends = np.zeros(((~stays).sum(), stays.sum()), np.float32)
        np.put_along_axis(blends, cut.stand_ins, cut.blend, axis=1)
        kept: Array = weight[:, stays] + weight[:, ~stays] @ blends
        return kept

    def _channels(self, reader: str) -> Array:
        return self._cuts[reader].kept.repeat(SUBLAYERS[reader].unit_width)

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole)

    def __len__(self) -> int:
        return len(self._whole)
