"""Sample photos from OpenCV and scikit-image."""

import cv2
import skimage

SAMPLES = """aero1 aloeL apple baboon basketball1 board box_in_scene building butterfly chicky_512 ela_modified fruits
graf1 HappyFish home left left06 leuvenA licenseplate_motion messi5 ml rubberwhale1 smarties squirrel_cls starry_night
stuff"""


def sample_photos(opencv_samples):
    data = skimage.data
    grey = skimage.color.gray2rgb(data.camera())
    in_rgb = data.astronaut(), data.chelsea(), data.coffee(), data.rocket(), data.stereo_motorcycle()[0], grey
    files = (next(opencv_samples.glob(f"{name}.*")) for name in SAMPLES.split())
    return [*(cv2.imread(str(file)) for file in files), *(photo[..., ::-1].copy() for photo in in_rgb)]
