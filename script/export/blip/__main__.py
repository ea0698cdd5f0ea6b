"""python -m script.export.blip OPENCV_SAMPLES, which is the folder `samples/data` in OpenCV's source."""

import sys
from pathlib import Path

from bench.blip_baselines import FloatBlip
from models.blip.pruning import STOCK_PRUNING, Pruning
from script.export.blip import image, text
from script.export.photos import sample_photos

blip, photos = FloatBlip(), sample_photos(Path(sys.argv[1]))
cuts = image.cuts(blip, image.moments(blip, photos)) | text.cuts(text.importance(blip, photos))
Pruning(cuts, text.tokens()).save(STOCK_PRUNING)
