"""Chooses what to prune from the text networks: units by their effect on a loss, and tokens by a text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from models.blip.pruning import SUBLAYERS, Cut, Pruning
from models.blip.shape import END, VISION
from models.weights import BLOCK, Array

MASK = END + 1  # the last special token
LAST_LATIN = 0x24F


@dataclass(frozen=True)
class Shares:
    """How much to remove."""

    heads: float = 0
    neurons: float = 0
    tokens: float = 0

    @property
    def needs_losses(self) -> bool:
        return bool(self.heads or self.neurons)


@dataclass(frozen=True)
class Importance:
    """Of one sublayer's units."""

    harm: Array  # for each: the squared change in an example's loss, to first order, if it only gave its mean
    means: Array  # [WIDTH, channels]: what each channel adds to the states on average


def choose(shares: Shares, measured: Mapping[str, Importance], tokenizer: Path, texts: Iterable[str] = ()) -> Pruning:
    """Takes heads and neurons wherever in the model they matter least, and no token that is in the texts."""
    cuts: dict[str, Cut] = {}
    for kind, share in ("heads", shares.heads), ("neurons", shares.neurons):
        cuts |= cheapest({name: one for name, one in measured.items() if SUBLAYERS[name].kind == kind}, share)
    return Pruning(cuts, common_tokens(tokenizer, shares.tokens, texts) if shares.tokens else None)


def measure(model: Any, losses: Iterable[Any]) -> dict[str, Importance]:
    """`losses` must run the model lazily, a batch for each. Its layers have the names of the checkpoint."""
    meters = {
        name: _Meter(layer, SUBLAYERS[name].unit_width)
        for name, layer in model.named_modules()
        if name in SUBLAYERS and not name.startswith(VISION)
    }
    model.eval().requires_grad_(False)
    try:
        for loss in losses:
            loss.backward()
    finally:
        for meter in meters.values():
            meter.hook.remove()
    return {name: meter.importance() for name, meter in meters.items()}


def cheapest(measured: Mapping[str, Importance], share: float) -> dict[str, Cut]:
    """Removes the least harmful share of the units, which must all be of one kind."""
    pieces = []
    for name, importance in measured.items():
        size = 1 if SUBLAYERS[name].kind == "heads" else BLOCK  # neurons go in whole blocks of the quantisation
        for units in np.argsort(importance.harm, kind="stable").reshape(-1, size):
            pieces.append((importance.harm[units].mean(), name, units))
    kept = {name: np.ones(len(importance.harm), bool) for name, importance in measured.items()}
    for _, name, units in sorted(pieces, key=lambda piece: piece[0])[: int(share * len(pieces))]:
        kept[name][units] = False
    return {
        name: Cut(stays, measured[name].means @ ~stays.repeat(SUBLAYERS[name].unit_width))
        for name, stays in kept.items()
        if not stays.all()
    }


def common_tokens(tokenizer: Path, share: float, texts: Iterable[str] = ()) -> Array:
    """Removes up to a share: first the placeholders and other scripts, then the rarest words and pieces.

    The special tokens stay, and so do the single characters, which spell any English text.
    """
    whole = Tokenizer.from_file(str(tokenizer))
    used = {number for text in texts for number in whole.encode(text).ids}
    useless, words = [], []
    for token, number in sorted(whole.get_vocab().items(), key=lambda pair: -pair[1]):  # the rarest come last
        piece = token.removeprefix("##")
        if number <= MASK or number in used:
            continue
        if piece.startswith("[unused") or any(letter.isalpha() and ord(letter) > LAST_LATIN for letter in piece):
            useless.append(number)
        elif len(piece) > 1:
            words.append(number)
    kept = np.ones(whole.get_vocab_size(), bool)
    kept[(useless + words)[: round(share * len(kept))]] = False
    return kept


class _Meter:
    """Watches what goes into the linear layer that reads a sublayer's units."""

    def __init__(self, reader: Any, unit_width: int) -> None:
        self._reader, self._unit_width = reader, unit_width
        self._harm: Any = 0
        self._sum: Any = 0
        self._tokens = self._examples = 0
        self.hook = reader.register_forward_pre_hook(self._watch)

    def importance(self) -> Importance:
        means = self._reader.weight.detach().float() * self._sum / self._tokens
        return Importance((self._harm / self._examples).cpu().numpy(), means.cpu().numpy())

    def _watch(self, _reader: Any, inputs: tuple[Any]) -> None:
        if torch.is_grad_enabled():
            inputs[0].requires_grad_().register_hook(partial(self._count, inputs[0].detach()))

    def _count(self, values: Any, gradient: Any) -> None:
        values, gradient = values.float(), gradient.float()
        counted = values[gradient.any(dim=2)]  # padding has no gradient
        self._sum, self._tokens = self._sum + counted.sum(dim=0), self._tokens + len(counted)
        changes = (gradient * (values - self._sum / self._tokens)).sum(dim=1)
        self._harm = self._harm + changes.unflatten(1, (-1, self._unit_width)).sum(dim=2).square().sum(dim=0)
        self._examples += len(values)
