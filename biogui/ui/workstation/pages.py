"""The registry of workstation pages, in sidebar order."""

from enum import StrEnum
from typing import NamedTuple

from biogui.messages import N_


class PageId(StrEnum):
    """The values are stored in the preferences."""

    IDENTIFY = "Identify"
    VERIFY = "Verify"
    ENROLL = "Enroll"
    PEOPLE = "People"
    CHECK_IN = "Check-in"
    FUSION = "Fusion"
    EVALUATE = "Evaluate"
    AUDIT_LOG = "Audit log"
    SETTINGS = "Settings"


class PageSpec(NamedTuple):
    title: str
    """Untranslated."""
    icon: str
    factory: str
    """`module:class` within `biogui.ui`: a `Page` that takes the session and `open_page`. Imported on first use."""


PAGES = {
    PageId.IDENTIFY: PageSpec(N_("Identify"), "account-search-outline", "identify:IdentifyPage"),
    PageId.VERIFY: PageSpec(N_("Verify"), "account-check-outline", "verify.page:VerifyPage"),
    PageId.ENROLL: PageSpec(N_("Enroll"), "account-plus-outline", "enroll.wizard:EnrollPage"),
    PageId.PEOPLE: PageSpec(N_("People"), "account-multiple-outline", "people.page:PeoplePage"),
    PageId.CHECK_IN: PageSpec(N_("Check-in"), "clipboard-check-outline", "check_in.page:CheckInPage"),
    PageId.FUSION: PageSpec(N_("Fusion"), "graph-outline", "fusion:FusionPage"),
    PageId.EVALUATE: PageSpec(N_("Evaluate"), "chart-bell-curve-cumulative", "evaluate.page:EvaluatePage"),
    PageId.AUDIT_LOG: PageSpec(N_("Audit log"), "history", "audit:AuditPage"),
    PageId.SETTINGS: PageSpec(N_("Settings"), "cog-outline", "settings:SettingsPage"),
}
