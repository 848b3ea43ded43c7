"""The peer of the whole engine: OpenCV's YuNet and SFace on one thread, without any check of the image or the match."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnx

from benchmarks.timing import measure_median_seconds
from biogui import models
from biogui.formats.images import Image

_DETECTION_SIDE = 320


def create_opencv_recognizer() -> cv2.FaceRecognizerSF:
    model = onnx.load(models.require_model(models.SFACE))
    del model.graph.input[1:]  # The file also lists its weights as inputs, which OpenCV refuses.
    return cv2.FaceRecognizerSF.create(
        "onnx", np.frombuffer(model.SerializeToString(), np.uint8), np.empty(0, np.uint8)
    )


def time_bare_pipeline(inputs: Sequence[Path | Image]) -> float:
    """Return the median seconds to read one of `inputs`, detect at up to 320 pixels, align and embed."""
    detector = cv2.FaceDetectorYN.create(str(models.require_model(models.YUNET)), "", (_DETECTION_SIDE,) * 2, 0.6)
    recognizer = create_opencv_recognizer()

    def embed_face(source: Path | Image) -> None:
        image = cv2.imread(str(source)) if isinstance(source, Path) else source
        scale = min(1, _DETECTION_SIDE / max(image.shape))
        small = cv2.resize(image, None, fx=scale, fy=scale)
        detector.setInputSize(small.shape[1::-1])
        if (faces := detector.detect(small)[1]) is not None:
            recognizer.feature(recognizer.alignCrop(image, faces[0] / scale))

    return measure_median_seconds(partial(embed_face, source) for source in inputs)
