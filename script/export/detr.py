"""Measures the range of each layer of DETR's backbone, on scikit-image's sample photos, for its int8 form."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import skimage
import torch
from transformers import DetrConfig, DetrForObjectDetection, ResNetBackbone, ResNetConfig

from models.detr.backbone import BLOCKS, DEVIATION, MEAN, PREFIX, RANGES
from models.objects import ObjectDetector
from models.recipe import HubFile
from script.export.photos import scikit_photos
from script.export.weightless import checkpoint_of

CLIPPED_SHARE = 1e-5  # of the values in each layer, for each photo
RENAMES = [
    (r"^conv1", "embedder.embedder.convolution"),
    (r"^bn1", "embedder.embedder.normalization"),
    (r"^layer(\d)", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers"),
    (r"conv(\d)", lambda match: f"layer.{int(match[1]) - 1}.convolution"),
    (r"bn(\d)", lambda match: f"layer.{int(match[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
]


def photos() -> Iterator[torch.Tensor]:
    for photo in scikit_photos():
        pixels = (skimage.transform.resize(photo, (384, 512)).astype(np.float32) - MEAN) / DEVIATION
        yield torch.from_numpy(pixels).permute(2, 0, 1)[None]


def reference_detr() -> DetrForObjectDetection:
    """The float model, on transformers' own ResNet: the checkpoint's stock loader needs timm and torchvision."""
    source = ObjectDetector.recipe.sources["weights"]
    assert isinstance(source, HubFile)
    state = {}
    for key, array in checkpoint_of(source).items():
        layer, _, kind = key.rpartition(".")
        if layer.startswith(PREFIX):
            key = f"{PREFIX}.{resnet_name(layer.removeprefix(PREFIX + '.'))}.{kind}"
        state[key] = torch.from_numpy(array)
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), num_labels=91)
    return DetrForObjectDetection.from_pretrained(None, config=config, state_dict=state).eval()


def resnet_name(timm_name: str) -> str:
    for pattern, replacement in RENAMES:
        timm_name = re.sub(pattern, replacement, timm_name)
    return timm_name


def main() -> None:
    resnet = next(module for module in reference_detr().modules() if isinstance(module, ResNetBackbone))
    ranges: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def measure(name: str, _module: object, _inputs: object, output: torch.Tensor) -> None:
        low, high = np.quantile(output.numpy(), [CLIPPED_SHARE, 1 - CLIPPED_SHARE]).tolist()
        signed = name.endswith(("bn3", "downsample.1"))
        ranges[name] = [min(ranges[name][0], round(low, 3)) if signed else 0, max(ranges[name][1], round(high, 3))]

    names = ["bn1"]
    for stage, count in enumerate(BLOCKS, 1):
        names += [f"layer{stage}.{n}{part}" for n in range(count) for part in (".bn1", ".bn2", ".bn3", "")]
        names.append(f"layer{stage}.0.downsample.1")
    for name in names:
        resnet.get_submodule(resnet_name(name)).register_forward_hook(partial(measure, name))
    with torch.no_grad():
        for photo in photos():
            resnet(photo)
    lines = (f" {json.dumps(name)}: {json.dumps(span)}" for name, span in ranges.items())
    RANGES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
