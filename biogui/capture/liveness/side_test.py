"""The test of one turn, from the reference frame to one side."""

from biogui.capture.liveness.tracker import HeadObservation

# Chosen on the even-numbered people of Pointing'04, on synthetic heads and on simulated prints. Angles are those of
# `HeadObservation.yaw`.
# A step of 15 degrees usually has a similarity over 0.85, one of 30 degrees 0.6 to 0.8, and one of 45 degrees less.
_FULL_STEP_SIMILARITY, _HALF_STEP_SIMILARITY = 0.8, 0.7
_MIN_FIRST_YAW, _MIN_STEP_YAW = 10, 2
_MIN_STEP_COUNT, _MIN_PROFILE_STEP_COUNT = 3, 1.5
_MIN_PROFILE_YAW, _MIN_PROFILE_LOG_ODDS = 25, 1.0
_MAX_SHEET_SIMILARITY = 0.7
_LARGE_YAW = 35


class SideTest:
    """Accumulates observations of a turn in `direction`, 1 or -1.

    A step is a new largest yaw that is reached without a cut; a doubtful one counts half. A side is proven by
    `_MIN_STEP_COUNT` steps, which swapped photographs lack, of which `_MIN_PROFILE_STEP_COUNT` look like a turned head,
    and by one such view that no bent or folded sheet explains.
    """

    def __init__(self, direction: int) -> None:
        self.direction = direction
        self.peak_yaw = 0.0
        self._step_count = self._profile_step_count = 0.0
        self._has_depth = False

    def add_observation(self, observation: HeadObservation) -> bool:
        """Return True if `observation` sets a new `peak_yaw`."""
        yaw = observation.yaw * self.direction
        is_profile = yaw >= _MIN_PROFILE_YAW and observation.profile_log_odds >= _MIN_PROFILE_LOG_ODDS
        self._has_depth |= is_profile and observation.sheet_similarity < _MAX_SHEET_SIMILARITY
        if yaw < max(_MIN_FIRST_YAW, self.peak_yaw + _MIN_STEP_YAW):
            return False
        self.peak_yaw = yaw
        if observation.similarity >= _HALF_STEP_SIMILARITY:
            weight = 1 if observation.similarity >= _FULL_STEP_SIMILARITY else 0.5
            self._step_count += weight
            self._profile_step_count += weight * is_profile
        return True

    @property
    def is_proven(self) -> bool:
        has_steps = self._step_count >= _MIN_STEP_COUNT and self._profile_step_count >= _MIN_PROFILE_STEP_COUNT
        return has_steps and self._has_depth

    @property
    def lacks_depth(self) -> bool:
        """True if the face turned far, and every view was either a sheet's or not a profile."""
        return self.peak_yaw >= _LARGE_YAW and not self._has_depth

    @property
    def progress(self) -> float:
        """From 0 to 1, which only a proven side reaches."""
        return 1.0 if self.is_proven else min(0.9, self.peak_yaw / 60)
