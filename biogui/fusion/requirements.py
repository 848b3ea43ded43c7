"""The inputs without which a fusion method cannot run."""

from biogui.errors import BioguiError
from biogui.messages import N_, MessageCode, _


class Requirement(MessageCode):
    SCORES = "scores", N_("scores")
    CALIBRATION = "calibration", N_("calibrated scores")
    QUALITY = "quality", N_("the quality of each sample")
    FIT = "fit", N_("a fit on labelled training attempts")
    JOINT_FIT = "joint_fit", N_("a joint fit")
    WORKING_PLUGIN = "working_plugin", N_("a fix in its plugin")


class MethodUnavailableError(BioguiError):
    """`requirement` is not met. `subject` names the matchers concerned, or the exception that a plugin raised."""

    def __init__(self, requirement: Requirement, subject: str = "", method: str = "") -> None:
        self.requirement, self.subject = requirement, subject
        self.summary = _(requirement.template)
        self.description = self.summary
        if subject:
            is_plugin = requirement is Requirement.WORKING_PLUGIN
            template = (
                _("{requirement}, which raised {subject}") if is_plugin else _("{requirement}, missing for {subject}")
            )
            self.description = template.format(requirement=self.summary, subject=subject)
        template = _("The method {method} needs {requirement}.") if method else _("The method needs {requirement}.")
        super().__init__(template.format(method=method, requirement=self.description))

    def add_method(self, method: str) -> MethodUnavailableError:
        """Return the same error with `method` named in its message."""
        return MethodUnavailableError(self.requirement, self.subject, method)
