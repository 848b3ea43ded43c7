"""A synthetic eye in close-up. Lengths are in iris radii."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance
from biogui.demo.paint import (
    Array,
    Canvas,
    apply_gain,
    blend_into,
    build_ellipse,
    build_spline,
    build_stroke_outline,
    create_solid_image,
    evaluate_gaussian,
    generate_noise,
    interpolate_linear,
    parse_color,
    smooth_step,
    to_float32,
)
from biogui.formats.images import Image

SIZE = (560, 420)
_RADIUS = 100
_CENTER = (280, 220)
_TEXTURE_SHAPE = (72, 640)
_LASH_COLOR = parse_color("1c1414")


class Eye:
    def __init__(self, appearance: Appearance) -> None:
        self._iris_texture = _generate_iris_texture(appearance)
        rng, shape = appearance.create_rng("eye"), SIZE[::-1]
        up, down = appearance.sample_range("eye opening", 0.84, 1.0), appearance.sample_range("lower lid", 0.95, 1.06)
        upper = build_spline([(-2.3, 0.35), (-1.4, -up * 0.55), (-0.1, -up), (1.3, -up * 0.68), (2.3, 0.1)])
        lower = build_spline([(-2.3, 0.35), (-1.4, down * 0.68), (0.1, down), (1.4, down * 0.72), (2.3, 0.1)])
        opening, shadow = np.vstack([upper, lower[::-1]]), appearance.skin_shadow

        pores = 1 + 0.014 * generate_noise(rng, shape, (130, 130)) + 0.015 * generate_noise(rng, shape, (9, 12))
        skin = Canvas(apply_gain(create_solid_image(shape, appearance.skin), pores), _RADIUS, _CENTER)
        skin.fill_polygon(build_ellipse(-0.3, -0.2, 2.6, 1.35), shadow, 0.42, 0.3)
        crease = upper * (1.1, 1) - (0, appearance.sample_range("crease", 0.4, 0.7))
        skin.fill_polygon(build_stroke_outline(crease, [0, 0.25, 0.25, 0]), shadow, 0.5, 0.12)
        skin.fill_polygon(build_stroke_outline(crease, [0, 0.05, 0.05, 0]), shadow * 0.7, 0.6, 0.025)
        skin.fill_polygon(build_stroke_outline(lower + np.array([0, 0.5]), [0, 0.1, 0]), shadow, 0.4, 0.08)
        skin.draw_lines([lower], 0.18, interpolate_linear(appearance.skin, parse_color("e8a79c"), 0.5), 0.9, 0.025)
        skin.fill_polygon(opening, parse_color("eee8e4"), softness=0.012)
        for x in (-2.6, 2.7):
            skin.fill_polygon(build_ellipse(x, 0.2, 0.9, 1), parse_color("b89a94"), 0.75, 0.3, clip_polygon=opening)
        skin.fill_polygon(build_ellipse(-2.2, 0.33, 0.27, 0.3), parse_color("d4847e"), 0.9, 0.05, clip_polygon=opening)
        self._skin = skin.pixels

        def create_mask() -> Canvas:
            return Canvas(np.zeros(shape, np.float32), _RADIUS, _CENTER)

        opening_mask, lash_mask = create_mask(), create_mask()
        opening_mask.fill_polygon(opening, 1, softness=0.012)
        lash_mask.fill_polygon(build_stroke_outline(upper, [0.1, 0.35, 0.35, 0.1]), 1, 0.4, 0.09)
        lash_mask.fill_polygon(build_stroke_outline(upper - (0, 0.04), [0.01, 0.08, 0.11, 0.05]), 1, 0.9, 0.018)
        lash_mask.draw_lines(
            _generate_lashes(rng, upper - (0, 0.05), 80, -0.42 if appearance.feminine else -0.3), 0.01, 1, 0.8, 0.007
        )
        lash_mask.draw_lines(_generate_lashes(rng, lower + np.array([0, 0.1]), 36, 0.2), 0.01, 1, 0.5, 0.007)
        self._opening_alpha, self._lash_alpha = opening_mask.pixels, lash_mask.pixels

    def render_image(self, pupil: float, roll_degrees: float, scale: float, shift: Array) -> Image:
        """Render the eye with the pupil radius `pupil`. The iris texture stretches linearly up to the limbus."""
        canvas = Canvas(self._skin.copy(), _RADIUS, _CENTER)
        half_size = _RADIUS + 6
        box = np.s_[_CENTER[1] - half_size : _CENTER[1] + half_size, _CENTER[0] - half_size : _CENTER[0] + half_size]
        axis = np.arange(-half_size, half_size, dtype=np.float32) / _RADIUS
        radius, angle = cv2.cartToPolar(*np.meshgrid(axis, axis))
        rows = np.clip((radius - pupil) / (1 - pupil), 0, 1) * (_TEXTURE_SHAPE[0] - 1)
        columns = angle * (_TEXTURE_SHAPE[1] / (2 * np.pi))
        iris = cv2.remap(
            self._iris_texture, to_float32(columns), to_float32(rows), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
        )
        blend_into(
            iris,
            create_solid_image(iris.shape, parse_color("0b090b")),
            smooth_step(radius, pupil + 0.015, pupil - 0.015),
        )
        blend_into(canvas.pixels[box], iris, smooth_step(radius, 1.035, 0.965) * self._opening_alpha[box])
        canvas.fill_polygon(build_ellipse(-0.1, -0.12, 0.065, 0.055), parse_color("ffffff"), 0.95, 0.012)
        blend_into(canvas.pixels, create_solid_image(self._skin.shape, _LASH_COLOR), self._lash_alpha)
        placement = cv2.getRotationMatrix2D(_CENTER, roll_degrees, scale)
        placement[:, 2] += shift
        return cv2.warpAffine(canvas.pixels, placement, SIZE, borderMode=cv2.BORDER_REPLICATE)


def _generate_lashes(rng: np.random.Generator, lid: Array, count: int, length: float) -> list[Array]:
    positions = rng.uniform(5, len(lid) - 1, count)
    roots = np.column_stack([np.interp(positions, np.arange(len(lid)), axis) for axis in lid.T])
    t = np.linspace(0, 1, 5)[:, None]
    return [
        root + (t * (0, length) + t**2 * (root[0] * 0.13 + rng.normal(0.04, 0.04), 0)) * rng.uniform(0.5, 1)
        for root in roots
    ]


def _generate_iris_texture(appearance: Appearance) -> Image:
    """Return the texture in polar coordinates: rows from the pupil to the limbus, and columns by angle."""
    rng = appearance.create_rng("iris")
    radius = np.linspace(0, 1, _TEXTURE_SHAPE[0], dtype=np.float32)[:, None]

    def generate_ring_noise(rows: int, columns: int) -> Array:
        cells = np.pad(rng.standard_normal((rows, columns), np.float32), ((0, 0), (2, 2)), "wrap")
        pad = 2 * _TEXTURE_SHAPE[1] // columns
        return cv2.resize(cells, (_TEXTURE_SHAPE[1] + 2 * pad, _TEXTURE_SHAPE[0]), interpolation=cv2.INTER_CUBIC)[
            :, pad:-pad
        ]

    collarette = appearance.sample_range("collarette", 0.26, 0.42) + 0.05 * generate_ring_noise(1, 32)
    fibers = (
        0.1 * generate_ring_noise(4, 320)
        + 0.11 * generate_ring_noise(6, 128)
        + 0.09 * generate_ring_noise(9, 64)
        + 0.08 * generate_ring_noise(6, 32)
    )
    crypts = smooth_step(generate_ring_noise(9, 80), 0.9, 1.6) * evaluate_gaussian(radius, 0.5, 0.36)
    furrows = sum(
        evaluate_gaussian(radius + 0.012 * generate_ring_noise(1, 16), position, 0.016)
        for position in rng.uniform(0.66, 0.88, 2)
    )
    gain = 1.1 + fibers - 0.45 * crypts - 0.16 * furrows * smooth_step(generate_ring_noise(1, 20), -0.6, 0.6)
    gain = (
        (gain + 0.24 * evaluate_gaussian(radius, collarette, 0.05))
        * (1 - 0.48 * smooth_step(radius, 0.82, 1))
        * (1 - 0.35 * smooth_step(radius, 0.05, 0))
    )
    texture = create_solid_image(_TEXTURE_SHAPE, appearance.eyes)
    blend_into(
        texture,
        create_solid_image(_TEXTURE_SHAPE, parse_color("a8763a")),
        smooth_step(radius - collarette, 0.14, -0.08) * appearance.sample_range("amber", 0.15, 0.8),
    )
    return apply_gain(texture, gain)
