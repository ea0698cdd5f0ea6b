"""Image bytes to arrays and back, within limits."""

import io
import warnings

import cv2
import numpy as np
import pillow_heif
from PIL import Image as Pillow
from PIL import ImageOps

from hub.errors import HubError
from hub.perception.scene import Image

MAX_BYTES = 40_000_000
MAX_PIXELS = 64_000_000
MIN_SIDE = 8
NEARLY = 0.95  # a JPEG decodes quickly at half its size, which for a phone's 4032 pixels is just under 2048
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "BMP", "GIF", "TIFF")
_UNREADABLE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)

pillow_heif.register_heif_opener()
# MAX_PIXELS is lower than the size at which Pillow warns, and refuses with advice.
warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)


def _open(data: bytes) -> Pillow.Image:
    """Reads the header only, so that an oversized image is refused before it takes memory."""
    if len(data) > MAX_BYTES:
        raise HubError(f"The image is over {MAX_BYTES // 1_000_000} MB. Send a smaller one.")
    too_large = HubError(f"The image has over {MAX_PIXELS // 1_000_000} megapixels. Scale it down.")
    try:
        picture = Pillow.open(io.BytesIO(data), formats=FORMATS)
    except Pillow.DecompressionBombError:
        raise too_large from None
    except _UNREADABLE:
        raise HubError("That is not an image that I can read. Send a whole JPEG, PNG, WebP or HEIC file.") from None
    if picture.width * picture.height > MAX_PIXELS:
        raise too_large
    if min(picture.size) < MIN_SIDE:
        raise HubError(f"The image is only {picture.width}x{picture.height} pixels. Send a larger one.")
    return picture


def _pixels(picture: Pillow.Image, mode: str) -> Image:
    try:
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I;16"):  # converting would clip, not scale
            picture = Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        return np.asarray(picture if picture.mode == mode else picture.convert(mode))
    except _UNREADABLE as error:
        raise HubError(f"The image is damaged or cut short ({error}). Send the whole file.") from None


def decode_image(data: bytes, longest: int | None = None) -> Image:
    """BGR pixels, upright by the EXIF orientation, and shrunk to `longest` pixels a side if that is given."""
    picture = _open(data)
    shrink = max(picture.size) / longest if longest else 1
    picture.draft("RGB", (max(1, int(NEARLY * picture.width / shrink)), max(1, int(NEARLY * picture.height / shrink))))
    image = np.asarray(cv2.cvtColor(_pixels(picture, "RGB"), cv2.COLOR_RGB2BGR), np.uint8)
    return _scaled(image, longest) if longest and shrink > 1 else image


def decode_preview(data: bytes, width: int) -> Image:
    """Grey pixels, at least `width` across. A JPEG is decoded at up to an eighth of its size, which is much quicker."""
    picture = _open(data)
    picture.draft("L", (width, 1))
    return _pixels(picture, "L")


def fit_within(image: Image, longest: int) -> Image:
    return _scaled(image, longest) if max(image.shape[:2]) > longest else image


def _scaled(image: Image, longest: int) -> Image:
    height, width = image.shape[:2]
    scale = longest / max(height, width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()
