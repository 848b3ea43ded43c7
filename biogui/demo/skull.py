"""The geometry of a synthetic head."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance, Proportions
from biogui.demo.paint import Array, evaluate_gaussian, generate_noise, smooth_step, to_float32
from biogui.demo.surface import (
    COLUMN_ANGLES,
    COLUMNS,
    ROWS_PER_MM,
    TOP,
    RingSurface,
    compute_dome_radius,
    get_row_coordinates,
    interpolate_contour,
)

CROWN = -101
FRONT = slice(COLUMNS // 4, 3 * COLUMNS // 4)


class Skull:
    def __init__(self, appearance: Appearance) -> None:
        self.proportions = proportions = Proportions.from_appearance(appearance)
        self.y = y = get_row_coordinates(128)
        width = interpolate_contour(
            y,
            [
                (TOP, 72),
                (-50, 71),
                (-15, proportions.cheek),
                (15, proportions.cheek),
                (45, proportions.cheek * 0.68 + proportions.jaw * 0.32),
                (proportions.mouth_y + 10, proportions.jaw),
                (proportions.chin_y, proportions.jaw * appearance.sample_range("chin width", 0.52, 0.76)),
                (150, 30),
            ],
        )
        front = interpolate_contour(
            y,
            [
                (TOP, 84),
                (-40, 86),
                (0, 83),
                (proportions.nose_y, 85),
                (proportions.mouth_y, 87),
                (proportions.chin_y, 82),
                (150, 80),
            ],
        )
        back = interpolate_contour(
            y,
            [
                (TOP, -96),
                (-20, -96),
                (15, -86),
                (45, -58),
                (proportions.mouth_y + 12, -20),
                (proportions.chin_y, 24),
                (150, 60),
            ],
        )
        cap, chin = (
            compute_dome_radius(y, -38, CROWN, 2.2),
            compute_dome_radius(y, proportions.mouth_y, proportions.chin_y, 2),
        )
        self.x = width * cap * chin * np.sin(COLUMN_ANGLES)
        depth = np.cos(COLUMN_ANGLES)
        depth = np.where(depth > 0, depth * (1.45 - 0.45 * depth), depth)  # A face is flatter than a cylinder.
        self.z = (front + back) / 2 + (front - back) / 2 * cap * compute_dome_radius(
            y, proportions.chin_y - 16, proportions.chin_y, 2.4
        ) * depth

        x, rng = self.x[:, FRONT], appearance.create_rng("character")
        inward = smooth_step(depth[:, FRONT], 0, 0.6)

        def generate_symmetric_noise(spacing: int) -> Array:
            """Return left-right symmetric noise with a feature size of about `spacing` millimeters."""
            field = generate_noise(rng, (len(y), 160), (268 // spacing, 160 // spacing))
            rows = np.broadcast_to((y - TOP) * ROWS_PER_MM, x.shape)
            return cv2.remap(field, to_float32(np.sqrt(x**2 + 16)), to_float32(rows), cv2.INTER_LINEAR) * inward

        self.plan_x = x + np.tanh(x / 14) * (1.5 * generate_symmetric_noise(32) + 0.7 * generate_symmetric_noise(15))
        self.plan_y = y + 1.5 * generate_symmetric_noise(36) + 0.45 * generate_symmetric_noise(17)
        """Face texture coordinates of the front half. Their random deformation individualizes the face."""
        self.tone = 1 + 0.02 * generate_symmetric_noise(13)
        relief = (
            _compute_relief(appearance, proportions, np.abs(self.plan_x), self.plan_y)
            + 0.9 * generate_symmetric_noise(26)
            + 0.22 * generate_symmetric_noise(12)
        )
        self.z[:, FRONT] += relief * inward * smooth_step(chin, 0, 0.3)
        self.surface = RingSurface.from_coordinates(self.x, self.z)


def _compute_relief(appearance: Appearance, proportions: Proportions, x: Array, y: Array) -> Array:
    def compute_bump(center_x: float, center_y: float, width: float, height: float) -> Array:
        return evaluate_gaussian(x, center_x, width) * evaluate_gaussian(y, center_y, height)

    tip = appearance.sample_range("nose height", 18, 25)
    root, bridge = appearance.sample_range("nose root", 0, 5), appearance.sample_range("bridge", 0.3, 0.68)
    ridge = interpolate_contour(
        y,
        [
            (-30, 0),
            (-16, 1),
            (-5, root),
            (proportions.nose_y / 2, tip * bridge),
            (proportions.nose_y - 5, tip * 0.97),
            (proportions.nose_y, tip),
            (proportions.nose_y + 5, tip * 0.72),
            (proportions.nose_y + 9, 2),
            (proportions.nose_y + 14, 0),
            (proportions.nose_y + 20, 0),
        ],
    )
    breadth = appearance.sample_range("bridge width", 6, 12) + appearance.sample_range(
        "tip width", 1.5, 6
    ) * smooth_step(y, 8, proportions.nose_y)
    return (
        ridge * evaluate_gaussian(x, 0, breadth)
        + appearance.sample_range("nose wings", 3, 7)
        * compute_bump(proportions.nose_half_width - 4.5, proportions.nose_y + 2, 4.8, 5.5)
        - appearance.sample_range("socket", 2, 9) * compute_bump(proportions.eye_x - 5, -1, 17, 12)
        + appearance.sample_range("brow ridge", 0.5, 2.5 if appearance.feminine else 4)
        * compute_bump(proportions.eye_x - 5, -19, 24, 9)
        + appearance.sample_range("cheekbone", 2.5, 7)
        * compute_bump(proportions.eye_x + 8, appearance.sample_range("cheek height", 23, 38), 19, 18)
        + 4.5 * compute_bump(0, proportions.mouth_y - 5, 22, 8)
        + 4 * compute_bump(0, proportions.mouth_y + 6, 17, 5)
        - 1.6 * compute_bump(0, proportions.mouth_y, 22, 2)
        - 0.7 * compute_bump(0, proportions.mouth_y - 12, 3, 6)
        + appearance.sample_range("chin height", 2.5, 7) * compute_bump(0, proportions.chin_y - 14, 19, 11)
    )
