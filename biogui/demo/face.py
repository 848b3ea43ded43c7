"""The frontal texture of a synthetic face."""

import numpy as np

from biogui.demo.appearance import Appearance, Proportions
from biogui.demo.paint import (
    Array,
    Canvas,
    apply_gain,
    build_ellipse,
    build_spline,
    build_stroke_outline,
    create_solid_image,
    generate_noise,
    interpolate_linear,
    parse_color,
)

_LINE_COLOR = parse_color("24171a")
_WHITE = parse_color("f6f1ec")


def paint_face(appearance: Appearance, proportions: Proportions) -> Canvas:
    """Paint the face without the mouth, which depends on the expression."""
    shape, rng = (510, 480), appearance.create_rng("complexion")
    canvas = Canvas(
        apply_gain(create_solid_image(shape, appearance.skin), 1 + 0.011 * generate_noise(rng, shape, (16, 14))),
        3,
        (240, 180),
    )
    shadow = appearance.skin_shadow
    for side in (-1, 1):
        blush = appearance.skin * (0.8, 0.76, 1.0)
        canvas.fill_polygon(
            build_ellipse(side * (proportions.eye_x + 9), 32, 16, 13),
            blush,
            appearance.sample_range("blush", 0.2, 0.6),
            7,
        )
        _paint_eye(canvas, appearance, proportions, side)
        _paint_brow(canvas, appearance, proportions, side)
        half_width, y = proportions.nose_half_width, proportions.nose_y
        wing = build_spline(
            [(half_width - 3, y - 5), (half_width, y), (half_width, y + 5), (half_width - 4, y + 8)]
        ) * (side, 1)
        canvas.fill_polygon(build_stroke_outline(wing, [0, 1.6, 1.4]), shadow, 0.45, 0.8)
        flare = appearance.sample_range("nostril tilt", -1.2, 2.2)
        nostril = build_spline(
            [
                (half_width * 0.25, y + 7.4 + flare / 2),
                (half_width * 0.48, y + 5.8),
                (half_width * 0.72, y + 6.8 - flare),
            ]
        ) * (side, 1)
        canvas.fill_polygon(
            build_stroke_outline(nostril, [0.5, appearance.sample_range("nostril", 1.4, 3.6), 1]),
            shadow * 0.5,
            0.8,
            0.6,
        )
        fold = build_spline(
            [
                (half_width + 2, y + 1),
                (proportions.mouth_half_width + 1, y + 15),
                (proportions.mouth_half_width + 6, proportions.mouth_y + 2),
            ]
        )
        canvas.fill_polygon(build_stroke_outline(fold * (side, 1), [1, 3, 0]), shadow, 0.16 + 0.4 * appearance.age, 1.5)
    canvas.fill_polygon(
        build_ellipse(0, proportions.nose_y + 10, proportions.nose_half_width * 0.7, 2.5), shadow, 0.3, 2
    )
    if appearance.age > 0.5:
        lines = [build_spline([(-34, y + 2), (-15, y - 1), (0, y), (15, y - 1), (34, y + 2)]) for y in (-38, -46)]
        canvas.draw_lines(lines, 0.8, shadow, 0.3 * appearance.age, 0.7)
    if appearance.has_feature("freckles", 0.25):
        spots = rng.normal((0, 22), (25, 7), (110, 2)).clip((-55, 11), (55, 40))
        canvas.draw_lines([np.array([spot, spot + 0.3]) for spot in spots], 0.6, shadow, 0.42, 0.3)
    if appearance.has_feature("mole", 0.3):
        canvas.fill_polygon(
            build_ellipse(rng.choice([-1, 1]) * rng.uniform(28, 45), rng.uniform(22, 55), 0.9, 0.9), shadow * 0.6, 0.8
        )
    return canvas


def _paint_eye(canvas: Canvas, appearance: Appearance, proportions: Proportions, side: int) -> None:
    half_width, up = appearance.sample_range("eye width", 12, 15.5), appearance.sample_range("eye opening", 3.9, 6.2)
    down, slant = appearance.sample_range("lower lid", 2.8, 4.8), appearance.sample_range("eye slant", -0.04, 0.16)
    peak, shadow = appearance.sample_range("lid peak", -0.15, 0.12), appearance.skin_shadow

    def build_lid_curve(points: list[tuple[float, float]]) -> Array:
        line = build_spline(points)
        return np.column_stack(
            [side * (proportions.eye_x + line[:, 0] * half_width), line[:, 1] - slant * half_width * line[:, 0]]
        )

    upper = build_lid_curve([(-1, 1.4), (peak - 0.55, -up * 0.68), (peak, -up), (peak + 0.58, -up * 0.7), (1, 0.7)])
    lower = build_lid_curve([(-1, 1.4), (-0.5, down * 0.8), (0.1, down), (0.65, down * 0.75), (1, 0.7)])
    opening, x = np.vstack([upper, lower[::-1]]), side * proportions.eye_x
    canvas.fill_polygon(
        build_ellipse(x, -2, half_width + 2, 8), shadow, appearance.sample_range("lid shade", 0.15, 0.5), 3
    )
    crease = upper - (0, appearance.sample_range("crease", 1.6, 4.6))
    canvas.fill_polygon(build_stroke_outline(crease, [0, 0.9, 0.9, 0]), shadow * 0.8, 0.55, 0.45)
    canvas.fill_polygon(
        build_stroke_outline(lower + np.array([side, 4]), [0, 1.6, 0]), shadow, 0.16 + 0.35 * appearance.age, 1
    )
    canvas.fill_polygon(opening, interpolate_linear(_WHITE, appearance.skin, 0.22))
    for radius, color in (
        (6.4, appearance.eyes * 0.35),
        (5.4, appearance.eyes * (1 if appearance.has_light_skin else 0.7)),
        (2.7, _LINE_COLOR * 0.6),
    ):
        canvas.fill_polygon(build_ellipse(x, -0.4, radius, radius), color, softness=0.2, clip_polygon=opening)
    canvas.fill_polygon(build_stroke_outline(upper, [4, 4]), _LINE_COLOR, 0.4, 1, clip_polygon=opening)
    canvas.fill_polygon(build_ellipse(x - 1.8, -1.9, 0.9, 0.9), parse_color("ffffff"), 0.95)
    canvas.fill_polygon(build_stroke_outline(lower, [0.2, 0.3, 0.6]), shadow * 0.7, 0.55, 0.3)
    lashes = np.vstack([upper, upper[-1] + (side * 2, -0.8)]) if appearance.feminine else upper
    canvas.fill_polygon(
        build_stroke_outline(lashes, [0.1, 0.9, 1.4, 1.7, 0.5] if appearance.feminine else [0.1, 0.7, 0.8, 0.4]),
        _LINE_COLOR,
        0.92,
        0.25,
    )


def _paint_brow(canvas: Canvas, appearance: Appearance, proportions: Proportions, side: int) -> None:
    y, arch = -appearance.sample_range("brow height", 13.5, 21), appearance.sample_range("brow arch", 1.5, 5.5)
    inner, outer = (
        appearance.sample_range("brow gap", 8, 16),
        proportions.eye_x + appearance.sample_range("brow length", 17, 23),
    )
    knee = interpolate_linear(inner, outer, appearance.sample_range("brow knee", 0.5, 0.72))
    tail = y + appearance.sample_range("brow tail", -1.5, 2.5)
    control_points = [(inner, y), ((inner + knee) / 2, y - arch * 0.75), (knee, y - arch), (outer, tail)]
    line = build_spline(control_points) * (side, 1)
    thickness = appearance.sample_range("brow weight", 2.4, 5.2) + (0 if appearance.feminine else 1.8)
    color = np.minimum(appearance.hair * 0.72, appearance.skin * 0.55)
    widths = [thickness * 0.9, thickness, thickness * 0.8, 0.6]
    canvas.fill_polygon(
        build_stroke_outline(line, widths), color, appearance.sample_range("brow density", 0.55, 0.9), 0.7
    )
    rng = appearance.create_rng("brow", side)
    roots = line[rng.integers(len(line) - 4, size=50)] + rng.uniform(-0.4, 0.4, (50, 2)) * thickness
    canvas.draw_lines([root + np.array([(-side, 0.7), (1.6 * side, -0.5)]) for root in roots], 0.3, color, 0.35)


def get_mouth_corner(appearance: Appearance, proportions: Proportions, smile: float) -> tuple[float, float]:
    lift = appearance.sample_range("cheer", 2.2, 4.4)
    return proportions.mouth_half_width + 1.5 * smile, proportions.mouth_y - lift - 2 * smile


def paint_mouth(canvas: Canvas, appearance: Appearance, proportions: Proportions, smile: float) -> None:
    half_width, corner = get_mouth_corner(appearance, proportions, smile)
    y, shadow = proportions.mouth_y, appearance.skin_shadow
    fullness = (
        appearance.sample_range("lips", 0.7, 1.2) + 0.15 * appearance.feminine + 0.15 * (not appearance.has_light_skin)
    )
    top, bottom = 5.6 * fullness * appearance.sample_range("lip balance", 0.75, 1.15), 8.5 * fullness
    gap = 3.6 + 1.4 * smile if appearance.has_feature("grin", 0.4) else 0

    def build_lip_curve(half: list[tuple[float, float]]) -> Array:
        return build_spline([(-half_width, corner), *[(-x, y) for x, y in half[:0:-1]], *half, (half_width, corner)])

    seam = build_lip_curve(
        [
            (0, y + 0.6 - gap / 6),
            (half_width * 0.25, y + 0.2 - gap / 6),
            (half_width * 0.62, interpolate_linear(y, corner, 0.25) - gap / 8),
        ]
    )
    inner = build_lip_curve([(0, y + gap + 0.4), (half_width * 0.55, y + gap * 0.75 - 0.5)]) if gap else seam
    upper = build_lip_curve(
        [
            (0, y - top + 1),
            (half_width * 0.22, y - top),
            (half_width * 0.62, interpolate_linear(y, corner, 0.4) - top * 0.6),
        ]
    )
    lower = build_lip_curve([(0, y + gap + bottom), (half_width * 0.55, y + (gap + bottom) * 0.72)])
    lips = appearance.skin * (0.74, 0.64, 0.87)
    if appearance.feminine:
        lips = interpolate_linear(lips, parse_color("b23f4e"), appearance.sample_range("lipstick", 0.05, 0.55))
    canvas.fill_polygon(build_ellipse(0, y + gap + bottom + 2.5, half_width * 0.5, 2), shadow, 0.35, 2)
    canvas.fill_polygon(np.vstack([upper, lower[::-1]]), lips, 0.95, 0.5)
    canvas.fill_polygon(np.vstack([upper, seam[::-1]]), lips * 0.86, 0.7, 0.5)
    canvas.fill_polygon(build_ellipse(-1, y + gap + bottom * 0.45, half_width * 0.32, 1), _WHITE, 0.2, 1.1)
    if gap:
        opening = np.vstack([seam, inner[::-1]])
        canvas.fill_polygon(opening, parse_color("4a2024"))
        canvas.fill_polygon(
            build_ellipse(0, y - 1.5, half_width * 0.8, gap + 1.8), _WHITE, 1, 0.7, clip_polygon=opening
        )
    canvas.fill_polygon(build_stroke_outline(seam, [0.9, 0.4, 0.5, 0.4, 0.9]), lips * 0.42, 0.5 if gap else 0.85, 0.3)
    for side in (-1, 1):
        canvas.fill_polygon(build_ellipse(side * (half_width + 0.6), corner - 0.3, 1.3, 2), shadow, 0.5, 1.1)
