"""A synthetic head, rendered at any yaw."""

from dataclasses import dataclass

import cv2
import numpy as np

from biogui.demo import ear
from biogui.demo.appearance import Appearance
from biogui.demo.face import paint_face, paint_mouth
from biogui.demo.hair import Hair, paint_beard
from biogui.demo.outfit import draw_body, draw_glasses, render_backdrop
from biogui.demo.paint import Array, Canvas, apply_gain, blend_into, to_float32
from biogui.demo.skull import FRONT, Skull
from biogui.demo.surface import project_x
from biogui.formats.images import Image

EAR_Y = 19
_EAR_Z = -10
_EAR_FLARE = 0.5
"""Radians between an ear and the side of the head."""


@dataclass(frozen=True)
class Pose:
    size: tuple[int, int]
    scale: float
    """Pixels per millimeter."""
    origin: tuple[float, float]
    """The pixel on the head's axis at the level of the eyes."""
    yaw: float
    """Rotation in radians; positive turns the nose to the image's right."""
    roll_degrees: float
    light_angle: float
    smile: float

    def get_rotation_matrix(self) -> Array:
        return cv2.getRotationMatrix2D((self.size[0] / 2, self.size[1] / 2), self.roll_degrees, 1)


class Portrait:
    def __init__(self, appearance: Appearance) -> None:
        self._appearance = appearance
        self.skull = Skull(appearance)
        self._hair = Hair(appearance, self.skull)
        self.ear = ear.Ear(appearance)
        self._face = paint_face(appearance, self.skull.proportions)
        self._skin_textures: dict[float, Image] = {}

    def render_image(self, pose: Pose) -> Image:
        appearance, hair, proportions = self._appearance, self._hair, self.skull.proportions
        canvas = Canvas(render_backdrop(appearance, pose.size), pose.scale, pose.origin)
        hair_view = hair.surface.project_onto(canvas, pose.yaw)
        far_hair = cv2.convertScaleAbs(hair_view.sample_texture(hair.texture, far_side=True), alpha=0.85)
        blend_into(hair_view.region, far_hair, hair_view.alpha * hair_view.sample_texture(hair.cover, far_side=True))
        draw_body(canvas, appearance, proportions, pose.yaw)
        hidden_sides = [side for side in (-1, 1) if side * pose.yaw > 0.15]
        for side in hidden_sides:
            self._draw_ear(canvas, pose, side)
        self.skull.surface.project_onto(canvas, pose.yaw).draw_texture(
            self._get_skin_texture(pose.smile), pose.light_angle, gloss=17
        )
        hair_view.draw_texture(hair.texture, pose.light_angle, gloss=10, cover=hair.cover)
        draw_glasses(canvas, appearance, proportions, pose.yaw)
        for side in (-1, 1):
            if side not in hidden_sides:
                self._draw_ear(canvas, pose, side)
        return cv2.warpAffine(canvas.pixels, pose.get_rotation_matrix(), pose.size, borderMode=cv2.BORDER_REPLICATE)

    def _get_skin_texture(self, smile: float) -> Image:
        """Return the face texture for `smile`, mapped onto the skull."""
        if smile not in self._skin_textures:
            skull, face = self.skull, Canvas(self._face.pixels.copy(), self._face.scale, self._face.origin)
            paint_mouth(face, self._appearance, skull.proportions, smile)
            x, y = skull.plan_x * face.scale + face.origin[0], skull.plan_y * face.scale + face.origin[1]
            smoothed = cv2.blur(face.pixels, (2, 2))
            front = cv2.remap(smoothed, to_float32(x), to_float32(y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            skin = cv2.copyMakeBorder(
                apply_gain(front, skull.tone), 0, 0, FRONT.start, FRONT.start, cv2.BORDER_REPLICATE
            )
            paint_beard(skin, self._appearance, skull)
            skin = apply_gain(skin, self._hair.shadow)
            blend_into(skin, self._hair.texture[: len(skin)], self._hair.roots)
            self._skin_textures[smile] = skin
        return self._skin_textures[smile]

    def compute_ear_transform(self, pose: Pose, side: int) -> Array:
        """Return the affine map from ear pixels to image pixels. `side` is -1 for the left of a frontal image."""
        size = self.ear.size
        foreshortening = float(project_x(-side * np.sin(_EAR_FLARE), np.cos(_EAR_FLARE), pose.yaw))
        if pose.yaw * side < 0:  # Keep the ear's true width once it faces the camera.
            foreshortening /= float(
                np.interp(abs(pose.yaw), [np.pi / 2 - _EAR_FLARE, np.pi / 2], [1, np.cos(_EAR_FLARE)])
            )
        center = (
            to_float32([project_x(side * (self.skull.proportions.cheek + 3), _EAR_Z, pose.yaw), EAR_Y]) * pose.scale
            + pose.origin
        )
        linear = np.diag([foreshortening, 1]) * size * pose.scale / ear.SCALE
        return np.column_stack([linear, center - linear @ ear.ORIGIN])

    def _draw_ear(self, canvas: Canvas, pose: Pose, side: int) -> None:
        if side * pose.yaw > 0.35:
            return
        transform = self.compute_ear_transform(pose, side)
        layers = [self.ear.render_lit(-side * pose.light_angle * 0.5), self.ear.alpha, self.ear.shadow]
        width, height = np.maximum(1, np.abs(np.diag(transform)) * layers[1].shape[::-1]).astype(int)
        left, top = (
            cv2.transform(to_float32([[(0, 0), layers[1].shape[::-1]]]), transform)[0].min(0).clip(0).astype(int)
        )
        region = canvas.pixels[top : top + height + 2, left : left + width + 2]
        transform[:, 2] -= left, top
        smoothing = (2 * int(0.6 * layers[1].shape[1] / width) + 1, 2 * int(0.6 * layers[1].shape[0] / height) + 1)
        layers[0] = cv2.blur(layers[0], smoothing)
        pixels, alpha, shadow = (
            cv2.warpAffine(layer, transform, region.shape[1::-1], borderMode=cv2.BORDER_REPLICATE) for layer in layers
        )
        region[:] = apply_gain(region, 1 - shadow * float(np.sin(pose.yaw)) ** 2)
        blend_into(region, pixels, alpha)
