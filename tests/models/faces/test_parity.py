"""The converted models against dlib and facenet-pytorch."""

import importlib.util
import sys
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from models.faces.alignment import Aligner
from models.faces.embedders import DlibEmbedder
from models.faces.geometry import Window
from models.faces.mtcnn import FaceDetector
from tests.support import shared_data


@pytest.fixture(scope="module")
def frames():
    return [cv2.imread(str(min(shared_data("clips", name).iterdir()))) for name in ("b1", "c2", "fg", "g1")]


@pytest.fixture(scope="module")
def dlib():
    return pytest.importorskip("dlib")


@pytest.fixture(scope="module")
def mtcnn():
    """facenet-pytorch's MTCNN. Of torchvision it needs only box suppression, for which it has its own code too."""
    torch = pytest.importorskip("torch")
    unused = ("requests", "requests.adapters", "torchvision", "torchvision.transforms", "torchvision.ops.boxes")
    with pytest.MonkeyPatch.context() as patch:
        for name in unused:
            patch.setitem(sys.modules, name, Mock())
        package = pytest.importorskip("facenet_pytorch")
    steps = package.models.utils.detect_face
    steps.batched_nms = lambda *arguments: torch.as_tensor(steps.batched_nms_numpy(*arguments, "Union"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # its own checkpoints predate the safe format
        return package.MTCNN(min_face_size=40)


def dlib_weights(name):
    package = importlib.util.find_spec("face_recognition_models") or pytest.skip("face-recognition-models is absent")
    return str(Path(package.origin).parent / "models" / name)


def test_the_embedder_matches_dlib(library, dlib, frames):
    reference = dlib.face_recognition_model_v1(dlib_weights("dlib_face_recognition_resnet_model_v1.dat"))
    crops = [library.get(Aligner).crop(frame, library.get(FaceDetector).detect(frame, 40)[0]) for frame in frames]
    chips = np.stack(crops)[:, 35:185, 35:185].copy()
    expected = [reference.compute_face_descriptor(chip[..., ::-1].copy()) for chip in chips]
    np.testing.assert_allclose(library.get(DlibEmbedder).describe(chips), expected, atol=1e-5)


def test_the_landmarks_match_dlib(library, dlib, frames):
    reference = dlib.shape_predictor(dlib_weights("shape_predictor_5_face_landmarks.dat"))
    for frame in frames:
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        centre = library.get(FaceDetector).detect(frame, 40)[0].centre
        left, top = round(centre.real) - 35, round(centre.imag) - 30
        expected = [complex(p.x, p.y) for p in reference(grey, dlib.rectangle(left, top, left + 70, top + 70)).parts()]
        # dlib rounds its points to whole pixels.
        assert abs(library.get(Aligner).landmarks(grey, complex(left, top), 70) - expected).max() < 0.75


def test_the_detector_matches_facenet_pytorch(library, mtcnn, frames):
    for frame in frames:
        boxes, scores, points = mtcnn.detect(frame[..., ::-1].copy(), landmarks=True)
        faces = sorted(library.get(FaceDetector).detect(frame, 40), key=lambda face: face.centre.real)
        order = [n for n in np.argsort(boxes[:, 0]) if scores[n] > 0.95]
        assert len(faces) == len(order)
        # The two resample the picture differently, so they agree to a few pixels.
        for face, n in zip(faces, order, strict=True):
            assert abs(np.array(face.box) - boxes[n]).max() < 0.12 * face.width
            assert abs(face.points - (points[n, :, 0] + 1j * points[n, :, 1])).max() < 0.08 * face.width


@pytest.mark.parametrize(("name", "side"), [("pnet", 31), ("rnet", 24), ("onet", 48)])
def test_each_network_matches_facenet_pytorch(library, mtcnn, frames, name, side):
    torch = pytest.importorskip("torch")
    reference = getattr(mtcnn, name)
    patches = np.stack([Window.around(300 + 100j, 90, 0, side).cut(frame) for frame in frames])
    with torch.no_grad():
        *rest, score = reference((torch.tensor(patches[..., ::-1].copy()).permute(0, 3, 1, 2) - 127.5) / 128)
    outputs = getattr(library.get(FaceDetector), f"_{name}").run(None, {"pixels": patches})
    for ours, theirs in zip(outputs, [score, *rest], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
