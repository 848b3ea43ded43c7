"""Iris quality assessment.

Each range runs from where matching begins to fail to the value of a clean capture, as measured on the even-numbered
subjects of the IIT Delhi, UPOL and ITMO sets, clean and degraded.
"""

from biogui.traits.codes import Hint
from biogui.traits.iris.segmentation import MIN_CONFIDENCE, Segmentation
from biogui.traits.iris.strip import Strip
from biogui.traits.quality import Quality, scale_linearly

MIN_TEXTURE = 1.0
"""In gray levels. A code from less texture would describe the sensor's noise and not the subject."""
DARK_INTENSITY = 60
"""In gray levels. Below it, weak texture is attributed to the exposure, and otherwise to the focus."""
_HINTS = {
    "size": Hint.COME_CLOSER,
    "focus": Hint.HOLD_STILL,
    "exposure": Hint.ADD_LIGHT,
    "pose": Hint.LOOK_STRAIGHT_AT_THE_CAMERA,
    "occlusion": Hint.OPEN_THE_EYE_WIDE,
}


def assess_quality(segmentation: Segmentation, strip: Strip) -> Quality:
    intensity = strip.measure_intensity()
    sharpness = strip.measure_texture(0.8, 2) / (strip.measure_texture(2, 5) + 1e-3)
    texture = scale_linearly(strip.measure_texture(), MIN_TEXTURE, 1.7, floor=0.25)
    is_dark = intensity < DARK_INTENSITY
    ellipticity = max(segmentation.pupil.ellipticity, segmentation.limbus.ellipticity)
    measures = {
        "size": scale_linearly(segmentation.limbus.radius, 30, 75, floor=0.45),
        "focus": min(scale_linearly(sharpness, 0.38, 0.68, floor=0.42), 1 if is_dark else texture),
        "exposure": min(
            scale_linearly(intensity, 15, DARK_INTENSITY, floor=0.5),
            scale_linearly(intensity, 250, 215, floor=0.3),
            texture if is_dark else 1,
        ),
        "pose": scale_linearly(ellipticity, 0.12, 0.05, floor=0.4),
        # The network is uncertain about a hidden boundary, and a wrong boundary distorts the whole code.
        "occlusion": scale_linearly(float(strip.valid.mean()), 0.15, 0.65, floor=0.15)
        * scale_linearly(segmentation.confidence, MIN_CONFIDENCE, 0.81, floor=0.25),
    }
    return Quality.from_measures(measures, _HINTS if intensity < 128 else _HINTS | {"exposure": Hint.USE_LESS_LIGHT})
