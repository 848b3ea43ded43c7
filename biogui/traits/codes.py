"""Codes for capture hints and for failures to acquire. Their texts are lower-case phrases."""

from biogui.messages import N_, MessageCode, _


class Hint(MessageCode):
    """What the subject can do to give a better sample."""

    ADD_LIGHT = "add_light", N_("add light")
    USE_LESS_LIGHT = "use_less_light", N_("use less light")
    MOVE_OUT_OF_THE_GLARE = "move_out_of_the_glare", N_("move out of the glare")
    COME_CLOSER = "come_closer", N_("come closer")
    HOLD_STILL = "hold_still", N_("hold still")
    LOOK_STRAIGHT_AT_THE_CAMERA = "look_straight_at_the_camera", N_("look straight at the camera")
    TURN_YOUR_HEAD_FURTHER = "turn_your_head_further", N_("turn your head further")
    MOVE_INTO_THE_CIRCLE = "move_into_the_circle", N_("move into the circle")
    ONE_PERSON_AT_A_TIME = "one_person_at_a_time", N_("one person at a time")
    SHOW_FACE = "show_face", N_("show your face to the camera")
    SHOW_WHOLE_FACE = "show_whole_face", N_("move back to show your whole face")
    SHOW_EAR = "show_ear", N_("show your ear to the camera")
    SHOW_EYE = "show_eye", N_("bring one eye close and open it wide")
    SHOW_FINGER = "show_finger", N_("press one finger flat on the scanner")
    UNCOVER_YOUR_FACE = "uncover_your_face", N_("uncover your face")
    UNCOVER_YOUR_EAR = "uncover_your_ear", N_("uncover your ear")
    OPEN_THE_EYE_WIDE = "open_the_eye_wide", N_("open the eye wide")
    PRESS_WHOLE_PAD = "press_whole_pad", N_("press the whole pad of the finger on the glass")
    CLEAN_SCANNER = "clean_scanner", N_("wipe the finger and the glass, and press evenly")
    CENTER_FINGER = "center_finger", N_("put the middle of the pad on the middle of the glass")
    PRESS_FIRMLY = "press_firmly", N_("press again, a little more firmly")

    @property
    def text(self) -> str:
        """The hint in the current language."""
        return _(self.template)


def parse_hint(stored: str) -> Hint | None:
    """Return the hint whose code is `stored`, or whose English text is, as in a format 1 gallery. Otherwise None."""
    return next((hint for hint in Hint if stored in (hint.value, hint.template)), None)


class FailureCode(MessageCode):
    """Why an image gives no sample."""

    NOT_FOUND = "not_found", N_("no {trait} found")
    MULTIPLE_SUBJECTS = "multiple_subjects", N_("two {trait}s of similar size")
    SUBJECT_UNUSABLE = "subject_unusable", N_("the main subject shows no usable {trait}")
    OUTSIDE_GUIDE = "outside_guide", N_("no {trait} inside the guide")
    MULTIPLE_SUBJECTS_IN_GUIDE = "multiple_subjects_in_guide", N_("two people inside the guide")
    IRIS_TOO_SMALL = "iris_too_small", N_("the iris is too small")
    IRIS_OCCLUDED = "iris_occluded", N_("the iris is hidden")
    IRIS_WITHOUT_TEXTURE = "iris_without_texture", N_("the iris shows no pattern")
