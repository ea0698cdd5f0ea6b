"""Prunes the image encoder's first layers, which see the most tokens and whose units largely repeat each other.

Those go that the others can best stand in for, by least squares, as in the Optimal Brain Surgeon (Hassibi and Stork).
"""

import random
from collections import defaultdict
from functools import partial

import cv2
import numpy as np
import torch
from tqdm import tqdm

from models.blip.pruning import SUBLAYERS, Cut
from models.blip.shape import HEAD_WIDTH, VISION

LAYERS = f"{VISION}.encoder.layers"
# So many units go that each sublayer's output on other photos keeps about 99% of its variance.
REMOVED = {
    f"{LAYERS}.0.self_attn.projection": 4,
    f"{LAYERS}.0.mlp.fc2": 1536,
    f"{LAYERS}.1.mlp.fc2": 1280,
    f"{LAYERS}.2.mlp.fc2": 768,
    f"{LAYERS}.3.mlp.fc2": 512,
}
STAND_INS = 48
RIDGE = 3e-3


def views(photos):
    """Each photo, and a small mirrored part of it."""
    chance = random.Random(0)
    for photo in photos:
        height, width = photo.shape[:2]
        top, left = chance.randrange(height // 4), chance.randrange(width // 4)
        yield photo
        part = photo[top : top + 3 * height // 4, left : left + 3 * width // 4][:, ::-1]
        yield cv2.resize(part, (224, 224), interpolation=cv2.INTER_AREA)


@torch.no_grad()
def moments(blip, photos):
    """The sums of the products of each sublayer's channels, and of a last one that is always 1."""
    sums = defaultdict(float)

    def add(name, _reader, inputs):
        channels = torch.nn.functional.pad(inputs[0][0], (0, 1), value=1)
        sums[name] += channels.T @ channels

    hooks = [blip.model.get_submodule(name).register_forward_pre_hook(partial(add, name)) for name in REMOVED]
    for view in tqdm(list(views(photos))):
        blip.model.vision_model(blip.inputs(view, "").pixel_values)
    for hook in hooks:
        hook.remove()
    return sums


def cuts(blip, sums):
    return {name: _cut(name, blip.model.get_submodule(name).weight.detach(), sums[name]) for name in REMOVED}


def _cut(name, weight, sums):
    products = sums.double() / sums[-1, -1]
    means = products[-1, :-1]
    covariance, means = (products[:-1, :-1] - torch.outer(means, means)).float(), means.float()
    covariance += RIDGE * covariance.diag().diag()
    width = SUBLAYERS[name].unit_width
    kept = _least_repeated(weight, covariance, width, REMOVED[name])
    stays = kept.repeat_interleave(width)
    among, across = covariance[stays][:, stays], covariance[~stays][:, stays]
    stand_ins = (torch.linalg.solve(among, across.T).T.abs() * among.diag().sqrt()).topk(STAND_INS).indices
    blend = torch.linalg.solve(among[stand_ins[:, :, None], stand_ins[:, None]], across.gather(1, stand_ins)).half()
    shift = weight[:, ~stays] @ (means[~stays] - (blend * means[stays][stand_ins]).sum(dim=1))
    return Cut(kept.numpy(), shift.numpy(), stand_ins.numpy().astype(np.int16), blend.numpy())


def _least_repeated(weight, covariance, width, removed):
    """Removes a head's worth of channels at a time, and lets the others take over before it chooses again."""
    inverse, kept = torch.linalg.inv(covariance.double()).float(), torch.ones(len(covariance) // width, dtype=bool)
    for _ in range(removed * width // HEAD_WIDTH):
        units = torch.arange(len(covariance)).view(-1, width)[kept]
        read = weight.T[units]
        harm = (read * torch.linalg.solve(inverse[units[:, :, None], units[:, None]], read)).sum(dim=(1, 2))
        going = units[harm.argsort()[: HEAD_WIDTH // width]].flatten()
        handed_on = torch.linalg.solve(inverse[going][:, going], inverse[going])
        weight, inverse = weight - weight[:, going] @ handed_on, inverse - inverse[:, going] @ handed_on
        kept[going // width] = False
    return kept
