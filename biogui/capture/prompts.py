"""What the subject is asked to do during the head turn."""

from biogui.messages import N_, MessageCode


class TurnPrompt(MessageCode):
    """Left and right are the subject's own."""

    AHEAD = "ahead", N_("look straight at the camera")
    LEFT = "left", N_("turn your head all the way to your left")
    RIGHT = "right", N_("turn your head all the way to your right")

    @property
    def direction(self) -> int:
        """The sign of the yaw in an unmirrored frame: 1 is towards the image's right, which is the subject's left."""
        return {TurnPrompt.AHEAD: 0, TurnPrompt.LEFT: 1, TurnPrompt.RIGHT: -1}[self]
