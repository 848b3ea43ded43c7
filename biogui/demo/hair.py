"""A synthetic subject's hair and beard. Hair never covers the ears."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance
from biogui.demo.paint import (
    Array,
    apply_blur,
    apply_gain,
    blend_into,
    create_solid_image,
    evaluate_gaussian,
    generate_noise,
    smooth_step,
    to_float32,
)
from biogui.demo.skull import CROWN, Skull
from biogui.demo.surface import (
    COLUMN_ANGLES,
    COLUMNS,
    TOP,
    RingSurface,
    compute_dome_radius,
    get_row_coordinates,
    interpolate_contour,
)
from biogui.formats.images import Image

_DEGREES = np.degrees(np.abs(COLUMN_ANGLES))
# Top thickness, side thickness and lower end in millimeters, and whether the hair is curly.
_STYLES = {
    "cropped": (6, 2, 48, False),
    "short": (17, 5, 50, False),
    "swept": (25, 6, 54, False),
    "coils": (17, 7, 48, True),
    "curls": (29, 25, 72, True),
    "pixie": (19, 10, 56, False),
    "bob": (15, 15, 104, False),
    "long": (13, 14, 175, False),
    "ringlets": (22, 24, 140, True),
}


class Hair:
    def __init__(self, appearance: Appearance, skull: Skull) -> None:
        straight = ("pixie", "bob", "long", "long") if appearance.feminine else ("cropped", "short", "short", "swept")
        curly = ("curls", "ringlets") if appearance.feminine else ("coils",)
        top, side, end, is_curly = _STYLES[
            appearance.choose_option("style", straight + curly * (1 if appearance.has_light_skin else 2))
        ]
        rng, y = appearance.create_rng("hair"), get_row_coordinates(max(128, end + 20))
        shape = len(y), COLUMNS
        parting = appearance.sample_range("parting", -0.55, 0.55)

        if is_curly:
            strands = 0.7 * generate_noise(rng, shape, (len(y) // 3, 240)) + 0.7 * generate_noise(
                rng, shape, (len(y) // 8, 110)
            )
        else:
            strands = _generate_straight_strands(rng, y, parting, appearance.sample_range("waves", 0, 7) * (end > 60))
        cap = compute_dome_radius(y, -30, CROWN - top, 2.15) * (
            1 - 0.3 * smooth_step(y, end - 36, end + 22) * (end > 60)
        )
        cap = cap * (
            1
            + (0.009 if is_curly else 0.005) * generate_noise(rng, (len(y), 1), (len(y) // (9 if is_curly else 24), 1))
        )
        max_half_width, is_long = max(skull.proportions.cheek, 71) + side, end > 60
        width = interpolate_contour(
            y,
            [
                (TOP, max_half_width),
                (-45, max_half_width),
                (0, max_half_width if is_long else skull.proportions.cheek + side / 2),
                (50, max_half_width + 2 if is_long else skull.proportions.cheek - 10),
                (200, max_half_width - 4),
            ],
        )
        back = interpolate_contour(
            y, [(TOP, 98 + side), (-20, 98 + side), (15, 90 + side), (50, 100 if is_long else 60), (200, 92)]
        )
        depth = np.cos(COLUMN_ANGLES)
        z = cap * np.where(depth > 0, (94 + top / 5) * depth * (1.4 - 0.4 * depth), (back - 4) * depth) - 5
        lean = 1 + 0.03 * np.sign(parting) * np.sin(COLUMN_ANGLES) * smooth_step(y, -30, -90)
        self.surface = RingSurface.from_coordinates(width * cap * np.sin(COLUMN_ANGLES) * lean, z)

        line = _compute_hairline(appearance, parting, is_curly or top < 10, end)
        edge = line - y + strands * (1.6 if is_curly else 1.1)
        self.cover = to_float32(smooth_step(edge, -1.5, 2.5))
        depth_shade = 0.8 + 0.25 * smooth_step(edge, 0, 16) - 0.2 * smooth_step(y, -20, 70)
        sheen = 1 + (0.3 if is_curly else 1) * (0.55 - appearance.hair.max() / 450) * evaluate_gaussian(
            y + 5 * strands, -78 - top / 2, 15
        )
        self.texture = apply_gain(
            create_solid_image(shape, appearance.hair + 6),
            (1 + (0.17 - appearance.hair.max() / 1900) * strands) * depth_shade * sheen,
        )
        self.shadow = to_float32(1 - 0.26 * smooth_step(line - skull.y, -11, 4) * smooth_step(skull.y, 60, 20))
        """The gain that the hair's shadow applies to the skin texture."""
        self.roots = to_float32(smooth_step(edge[: len(skull.y)], 0, 7) * smooth_step(skull.y, 36, 22))


def _generate_straight_strands(rng: np.random.Generator, y: Array, parting: float, waves: float) -> Array:
    """Return a texture of strands that run sideways from `parting` and then downwards."""
    shape = len(y), COLUMNS
    locks = 0.6 * generate_noise(rng, shape, (9, 330)) + 0.7 * generate_noise(rng, shape, (6, 70))
    parting_offset = COLUMN_ANGLES - parting
    columns = (
        COLUMNS / 2
        + parting_offset * 80
        - np.tanh(parting_offset * 5) * np.minimum(y + 10, 0) * 1.5
        + waves * np.sin(y / 11 + parting_offset)
    )
    along = np.broadcast_to(y - TOP + 40 * np.abs(parting_offset), shape)
    return cv2.remap(locks, to_float32(columns), to_float32(along), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _compute_hairline(appearance: Appearance, parting: float, is_unparted: bool, end: float) -> Array:
    """Return the y coordinate of the hairline for each texture column."""
    brow = -appearance.sample_range("forehead", 56, 68) - (0 if appearance.feminine else 9 * appearance.age)
    temple, sideburn = (brow + 13, 2) if appearance.feminine else (brow + 1, 16)
    knots = [
        (0, brow),
        (22, brow + 2),
        (42, temple),
        (55, -38),
        (68, -16),
        (76, sideburn),
        (83, sideburn),
        (87, -8),
        (100, -6),
        (110, 26 if end < 60 else end - 8),
        (128, end),
        (180, end + 8),
    ]
    line = np.interp(_DEGREES, *np.transpose(knots))
    if not is_unparted:
        fringe = appearance.sample_range("fringe", 4, 26 if appearance.feminine else 14)
        line += fringe * evaluate_gaussian(
            COLUMN_ANGLES, parting - np.copysign(0.75, parting), 0.5
        ) - 7 * evaluate_gaussian(COLUMN_ANGLES, parting, 0.13)
    return apply_blur(to_float32(line), 4)


def paint_beard(skin: Image, appearance: Appearance, skull: Skull) -> None:
    """Paint the subject's beard, if any, into the texture `skin`."""
    if appearance.feminine or not appearance.has_feature("beard", 0.6):
        return
    proportions, y, x = skull.proportions, skull.y, np.abs(skull.x)
    bristles = generate_noise(appearance.create_rng("beard"), x.shape, (130, 420))
    line = np.interp(
        _DEGREES,
        [0, 22, 36, 60, 76, 84, 96],
        [proportions.mouth_y + 15, proportions.mouth_y + 12, proportions.mouth_y - 8, 44, 14, 14, 90],
    )
    cover = smooth_step(y - to_float32(line) + 2 * bristles, -6, 9) * smooth_step(_DEGREES, 98, 86)
    if appearance.has_feature("goatee", 0.25):
        cover *= smooth_step(x, proportions.mouth_half_width + 10, proportions.mouth_half_width) * (_DEGREES < 80)
    droop = y - (x / proportions.mouth_half_width) ** 2 * 7 + bristles
    moustache = smooth_step(droop, proportions.nose_y + 10, proportions.nose_y + 15) * smooth_step(
        droop, proportions.mouth_y - 4, proportions.mouth_y - 8
    )
    moustache *= smooth_step(x, proportions.mouth_half_width + 9, proportions.mouth_half_width + 1) * (_DEGREES < 60)
    density = appearance.sample_range("beard density", 0.3, 0.95)
    blend_into(
        skin,
        apply_gain(create_solid_image(x.shape, appearance.hair), 1 + 0.16 * bristles),
        np.maximum(cover, moustache) * density,
    )
