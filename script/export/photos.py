"""Sample photos from OpenCV and scikit-image."""

import cv2
import skimage

SAMPLES = """aero1 aloeL apple baboon basketball1 board box_in_scene building butterfly chicky_512 ela_modified fruits
graf1 HappyFish home left left06 leuvenA licenseplate_motion messi5 ml rubberwhale1 smarties squirrel_cls starry_night
stuff"""


def scikit_photos():
    """In RGB."""
    data = skimage.data
    grey = skimage.color.gray2rgb(data.camera())
    return data.astronaut(), data.chelsea(), data.coffee(), data.rocket(), data.stereo_motorcycle()[0], grey


def sample_photos(opencv_samples):
    """All of them, in BGR."""
    files = (next(opencv_samples.glob(f"{name}.*")) for name in SAMPLES.split())
    return [*(cv2.imread(str(file)) for file in files), *(photo[..., ::-1].copy() for photo in scikit_photos())]
