"""A synthetic ear: a shaded height field of its folds. The face is on the right."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance
from biogui.demo.paint import (
    Array,
    Canvas,
    apply_blur,
    apply_gain,
    build_ellipse,
    build_spline,
    build_stroke_outline,
    create_solid_image,
    generate_noise,
    smooth_step,
    to_float32,
)
from biogui.demo.surface import apply_shading
from biogui.formats.images import Image

SCALE = 4
ORIGIN = (116, 156)
_CANVAS_SHAPE = (312, 232)


class Ear:
    """Modeled 62 mm tall around its center, then deformed and scaled for `appearance`."""

    def __init__(self, appearance: Appearance) -> None:
        rng = appearance.create_rng("ear")
        waves, phases, bends = rng.normal(0, 0.075, (2, 6)), rng.uniform(0, 7, 6), rng.normal(0, 0.85, (6, 2))
        lean, stretch = appearance.sample_range("ear lean", 0.0, 0.2), appearance.sample_range("ear width", 0.88, 1.14)

        def build_curve(points: list[tuple[float, float]], jitter: float, closed: bool = False) -> Array:
            control_points = to_float32(points) + rng.normal(0, jitter, (len(points), 2))
            control_points += np.sin(control_points @ waves + phases) @ bends
            return build_spline(control_points @ np.array([[stretch, 0], [lean, 1]]), closed)

        def sample_parameter(part: str, low: float, high: float) -> float:
            return appearance.sample_range(f"ear {part}", low, high)

        lobe, bowl, fork = (
            sample_parameter("lobe", -2, 3),
            sample_parameter("bowl", -2, 2),
            sample_parameter("fork", -13, -6),
        )
        rim = build_curve(
            [
                (-1, -2),
                (7, -5),
                (12, -12),
                (10, -22),
                (1, -28),
                (-9, -25),
                (-15, -14),
                (-15.5, -1),
                (-12, 11),
                (-7, 20),
            ],
            0.7,
        )
        lobe_line = build_curve([(-3, 28 + lobe), (4, 30 + lobe), (10, 26 + lobe), (13, 18), (16, 4)], 0.5)
        lobe_line = build_spline([rim[-9], rim[-1] - (1.5, -0.5), *lobe_line[::8]])
        outer = build_stroke_outline(rim, [1, 5, 5, 5, 5, 5, 5, 2])
        body = np.vstack([rim[16:-8], lobe_line])
        height = Canvas(np.zeros(_CANVAS_SHAPE, np.float32), SCALE, ORIGIN)
        height.fill_polygon(body, 3.2, softness=0.8)
        height.fill_polygon(
            build_curve([(-6, 18), (-2, 26 + lobe), (6, 26 + lobe), (10, 18)], 0.8, True), 6, softness=2
        )
        stem = [(1, 14), (-6 + bowl / 2, 10), (-9 + bowl, 1), (-7.5 + bowl, fork)]
        upper_crus = build_curve(
            [*stem, (sample_parameter("upper crus", -8, -3), -17), (sample_parameter("crus tip", -4, 3), -23)], 0.6
        )
        height.fill_polygon(
            build_stroke_outline(upper_crus, [3, 4.5, sample_parameter("antihelix", 4, 6.5), 6, 3]), 7.2, softness=1.2
        )
        height.fill_polygon(
            build_curve([(-1, -16), (4, -21), (8, -18), (7, -14)], 1, True), 0.8, sample_parameter("fossa", 0.6, 1), 1.3
        )
        concha = build_curve(
            [
                (9, -9),
                (1, fork / 2 - 4),
                (-5 + bowl, -3),
                (-5 + bowl, 5),
                (0, 10),
                (4, 12),
                (7, sample_parameter("notch", 14, 19)),
                (10, 13),
                (11, 3),
            ],
            0.7,
            True,
        )
        height.fill_polygon(concha, -4.5, softness=1.1)
        lower_crus = build_curve([stem[-1], (-1, fork / 2 - 7), (9, sample_parameter("lower crus", -14, -10))], 0.5)
        height.fill_polygon(build_stroke_outline(lower_crus, [4, 2.6, 1.8]), 6, softness=0.7)
        canal = build_curve([(5, 2), (4, 6), (7, 10), (10, 6), (9, 1)], 0.4, True)
        height.fill_polygon(canal, -10, softness=1.2)
        antitragus = build_curve([(-4, 12), (0.5, sample_parameter("antitragus", 8.5, 12)), (4, 15)], 0.5)
        height.fill_polygon(build_stroke_outline(antitragus, [3, 5, 3]), 7.2, softness=0.9)
        tragus = build_curve([(13, -4), (sample_parameter("tragus", 7, 10), 4), (10, 10), (13, 15), (20, 6)], 0.6, True)
        height.fill_polygon(tragus, 5, softness=0.8)
        helix_width = sample_parameter("helix", 3.2, 5.8)
        widths = np.array([0.3, 0.8, 1, 1.1, 1.1, 1, 0.85, 0.65, 0.1]) * helix_width * rng.uniform(0.8, 1.2, 9)
        height.fill_polygon(build_stroke_outline(rim[:22], [1, 3.5, 3.5]), 3, softness=0.9)
        height.fill_polygon(build_stroke_outline(rim[10:], widths), 8.5, softness=0.7)

        mask = Canvas(np.zeros(_CANVAS_SHAPE, np.float32), SCALE, ORIGIN)
        mask.fill_polygon(body, 1, softness=0.2)
        mask.fill_polygon(outer, 1, softness=0.2)
        mask.fill_polygon(build_ellipse(15, 3, 5, 13), 1, softness=1.5)
        x, y = mask.get_axes()
        root = smooth_step(x - lean * y - tragus[:, 0].min(), 10, 4)  # Fades the front edge into the cheek.
        self.alpha = to_float32(mask.pixels * (1 - (1 - root) * smooth_step(y, -14, -4)))
        self.shadow = to_float32(np.roll(apply_blur(self.alpha, 6), (7, -6), (0, 1)) * root * 0.42)

        relief = (
            apply_blur(height.pixels, 1.3)
            + 0.2 * generate_noise(rng, _CANVAS_SHAPE, (20, 15))
            + 0.012 * generate_noise(rng, _CANVAS_SHAPE, (120, 90))
        )
        down, right = (np.gradient(relief * (SCALE * 0.62), axis=axis) for axis in (0, 1))
        self._normals = cv2.merge([-right, -down, np.ones_like(down)]) / np.sqrt(1 + right**2 + down**2)[..., None]
        occlusion = np.clip(apply_blur(relief, 9) - relief, 0, 6) * 0.075 + smooth_step(relief, 0, -10) * 0.4
        base_color = create_solid_image(_CANVAS_SHAPE, appearance.skin * (0.91, 0.91, 0.96))
        self._albedo = cv2.multiply(
            apply_gain(base_color, 1 + 0.012 * generate_noise(rng, _CANVAS_SHAPE, (50, 40))),
            cv2.merge([to_float32(1 - occlusion * gain) for gain in (1.1, 1.08, 0.85)]),
            dtype=cv2.CV_8U,
        )
        outline = np.vstack([outer, lobe_line])
        self.ends = outline[[outline[:, 1].argmin(), outline[:, 1].argmax()]]
        """The top and bottom points of the outline."""
        self.size = sample_parameter("size", 59, 68) / float(np.ptp(outline[:, 1]))

    def render_lit(self, light_angle: float) -> Image:
        light_direction = to_float32([[0.88 * np.sin(light_angle), -0.47, 0.88 * np.cos(light_angle)]])
        return apply_shading(self._albedo, cv2.transform(self._normals, light_direction), gloss=20)
