"""The input that the face networks share. Used only while building."""

import numpy as np

from models.network import Network, floats


def pixel_input(net: Network, side: int | None, mean: tuple[float, ...], scale: float) -> str:
    """(batch, height, width, 3) bytes, as normalised floats with the channels first."""
    pixels = net.input("pixels", np.uint8, ["batch", side or "height", side or "width", 3])
    planes = net.cast(net.op("Transpose", pixels, perm=[0, 3, 1, 2]), np.float32)
    return net.op("Mul", net.op("Sub", planes, floats(*mean)[:, None, None]), np.array(1 / scale, np.float32))
