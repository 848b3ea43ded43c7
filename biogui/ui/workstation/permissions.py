"""The pages that a role cannot use. This only hides them: the engine enforces the roles."""

from biogui.engine import Role
from biogui.ui.workstation.pages import PageId

_REQUIRED_ROLES = {PageId.ENROLL: Role.ENROLLER, PageId.AUDIT_LOG: Role.SUPERVISOR}


def get_required_role(page_id: PageId) -> Role:
    return _REQUIRED_ROLES.get(page_id, Role.CHECK_IN)
