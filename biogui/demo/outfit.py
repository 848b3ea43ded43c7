"""The backdrop, neck, clothes and glasses of a synthetic subject."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance, Proportions
from biogui.demo.paint import (
    Array,
    Canvas,
    apply_gain,
    build_ellipse,
    build_spline,
    create_solid_image,
    evaluate_gaussian,
    interpolate_linear,
    parse_color,
    to_float32,
)
from biogui.demo.surface import project_x
from biogui.formats.images import Image

_FRAME_COLORS = ("2b2528", "5a3524", "9a7b45", "2f4560", "7c2f38")


def render_backdrop(appearance: Appearance, size: tuple[int, int]) -> Image:
    axis = np.linspace(-1, 1, 24, dtype=np.float32)
    glow = 0.88 + 0.16 * evaluate_gaussian(axis[None], -0.15, 1.1) * evaluate_gaussian(axis[:, None], -0.2, 1.2)
    return cv2.resize(apply_gain(create_solid_image(glow.shape, appearance.backdrop), glow), size)


def draw_body(canvas: Canvas, appearance: Appearance, proportions: Proportions, yaw: float) -> None:
    """Draw the neck and shoulders, which rotate by only a part of `yaw`."""
    side = float(np.sin(yaw))
    x, half_width, y = (
        -6 * side,
        proportions.jaw * 0.5 + (10 if appearance.feminine else 16) + 5 * abs(side),
        proportions.chin_y + 12,
    )
    span = (165 if appearance.feminine else 190) * (1 - 0.3 * side**2)

    def build_symmetric_outline(points: list[tuple[float, float]]) -> Array:
        line = build_spline(points)
        return np.vstack([line, line[::-1] * (-1, 1)]) + np.array([x, 0])

    shoulders = build_symmetric_outline(
        [(half_width, y - 6), (half_width + 30, y + 12), (span - 30, y + 36), (span, y + 72), (span + 10, 330)]
    )
    canvas.fill_polygon(shoulders, appearance.clothes)
    canvas.fill_polygon(
        build_ellipse(x + span, y + 90, span * 0.6, 110), appearance.clothes * 0.7, 0.7, 20, clip_polygon=shoulders
    )
    cut = appearance.choose_option("neckline", ("crew", "scoop", "collar", "collar"))
    dip = y + {"crew": 26, "scoop": 44, "collar": 40}[cut]
    edge = [
        (half_width + 5, y - 4),
        (half_width * (0.5 if cut == "collar" else 0.8), interpolate_linear(y, dip, 0.68)),
        (0, dip),
    ]
    neckline = build_spline(edge + [(-offset_x, offset_y) for offset_x, offset_y in edge[1::-1]]) + np.array([x, 0])
    trim = (
        interpolate_linear(appearance.clothes, parse_color("ffffff"), 0.85)
        if appearance.has_feature("white trim", 0.4)
        else appearance.clothes * 0.8
    )
    canvas.draw_lines([neckline], 11, trim)
    sides = build_spline(
        [(half_width + 14 * abs(side), 20), (half_width, 70), (half_width, y - 22), (half_width + 5, y - 4)]
    )
    neck = np.vstack([sides + np.array([x, 0]), neckline, sides[::-1] * (-1, 1) + (x, 0)])
    canvas.fill_polygon(neck, appearance.skin * (0.84, 0.85, 0.9), softness=0.4)
    shadow = appearance.skin * (0.5, 0.53, 0.64)
    canvas.fill_polygon(
        build_ellipse(30 * side + 4, proportions.chin_y - 22, 56, 38),
        shadow,
        0.75 - 0.3 * side**2,
        6,
        clip_polygon=neck,
    )
    canvas.fill_polygon(build_ellipse(x + half_width + 4, y - 10, 12, 70), shadow, 0.5, 8, clip_polygon=neck)
    if cut == "collar":
        for direction in (-1, 1):
            flap = to_float32(
                [
                    (half_width + 2, y - 14),
                    (half_width + 17, y + 6),
                    (half_width - 4, dip + 14),
                    (1, dip - 1),
                    (half_width - 9, y + 14),
                ]
            )
            canvas.fill_polygon(flap * (direction, 1) + (x, 3), appearance.clothes * 0.5, 0.5, 2)
            canvas.fill_polygon(flap * (direction, 1) + (x, 0), interpolate_linear(trim, parse_color("ffffff"), 0.22))


def draw_glasses(canvas: Canvas, appearance: Appearance, proportions: Proportions, yaw: float) -> None:
    if not appearance.has_feature("glasses", 0.25):
        return
    color, weight = (
        parse_color(appearance.choose_option("frame", _FRAME_COLORS)),
        appearance.sample_range("frame weight", 1, 2.4),
    )
    half_width, front = proportions.eye_x - 8, 94
    ring = build_ellipse(0, 0, 1, 1)
    ring = np.sign(ring) * np.abs(ring) ** appearance.sample_range("frame roundness", 0.55, 1)
    ring = ring * (half_width, appearance.sample_range("lens height", 15, 20)) + (proportions.eye_x, 3)

    def project_points(points: Array, z: Array | float, side: int) -> Array:
        return np.column_stack([project_x(side * points[:, 0], z, yaw), points[:, 1]])

    lines = [project_points(build_spline([(-8, -2), (0, -5), (8, -2)]), front + 2, 1)]
    for side in (-1, 1):
        facing = side * np.sin(yaw)
        if facing < 0.9:
            lines.append(project_points(ring, front + 2 - ring[:, 0] ** 2 / 400, side))
            canvas.fill_polygon(lines[-1], parse_color("ffffff"), 0.07)
        if facing < 0.1:
            arm = to_float32(
                [(proportions.eye_x + half_width, -2), (proportions.cheek + 1, -4), (proportions.cheek + 2, -7)]
            )
            lines.append(project_points(arm, to_float32([front - 6, 76, 4]), side))
    canvas.draw_lines([line + np.array([0.5, 2]) for line in lines], weight, appearance.skin * 0.4, 0.2, 1.2)
    canvas.draw_lines(lines, weight, color, 0.95)
