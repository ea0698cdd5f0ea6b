import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hub.errors import HubError
from hub.perception.images import decode_image
from hub.perception.motion import Sketch


def saved(picture, form, **options):
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("mode", "form"),
    [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "PNG"), ("RGB", "WEBP"), ("RGB", "HEIF")],
)
def test_every_form_gives_the_same_colours(mode, form):
    image = decode_image(saved(Image.new("RGB", (64, 32), (255, 102, 0)).convert(mode), form))
    assert image.shape == (32, 64, 3) and np.allclose(image[16, 32], (0, 102, 255), atol=6)


def test_sixteen_bit_grey_is_scaled():
    assert decode_image(saved(Image.fromarray(np.full((16, 16), 0x8000, np.uint16)), "PNG")).max() == 128


def test_a_photo_is_turned_upright_and_shrunk():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert decode_image(saved(Image.new("RGB", (800, 400)), "JPEG", exif=exif), longest=100).shape == (100, 50, 3)


@pytest.mark.parametrize(
    ("size", "cause"), [((9000, 9000), "megapixels"), ((15000, 15000), "megapixels"), ((4, 90), "4x90")]
)
def test_an_absurd_size_is_refused(size, cause):
    with pytest.raises(HubError, match=cause):
        decode_image(saved(Image.new("1", size), "PNG"))


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "GIF"]), st.integers(0, 700), st.binary(max_size=4), st.booleans()
)
def test_a_damaged_file_decodes_or_is_refused(form, position, patch, cut):
    whole = saved(Image.linear_gradient("L").resize((32, 32)), form)
    damaged = whole[:position] + patch + (b"" if cut else whole[position + len(patch) :])
    with suppress(HubError):
        assert Sketch.of(damaged).cells.ndim == 2 and decode_image(damaged).ndim == 3


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
@pytest.mark.parametrize(("width", "expected"), [(2000, 2000), (2400, 2048), (4032, 2048), (8064, 2048)])
def test_a_large_photo_is_shrunk_to_exactly_the_side_asked_for(form, width, expected):
    image = decode_image(saved(Image.new("RGB", (width, width // 16)), form), 2048)
    assert image.shape == (expected // 16, expected, 3)
