"""Whether the text that a person agreed to is still the gallery's."""

from collections.abc import Iterable

from biogui.application.consent import list_current_consent_texts
from biogui.engine import Consent, Engine, Person
from biogui.messages import N_, MessageCode


class ConsentStatus(MessageCode):
    CURRENT = "current", N_("Current")
    ON_FILE = "on_file", N_("On file")
    OUTDATED = "outdated", N_("Outdated")


def get_consent_statuses(engine: Engine, people: Iterable[Person]) -> dict[str, ConsentStatus]:
    """Return the status by person id. It is OUTDATED if the latest consent to any stored trait has an older text."""
    people = list(people)
    current_versions = {Consent(text, ()).version for text in list_current_consent_texts(engine.get_settings())}
    on_file_version = Consent.on_file(()).version
    stored_versions = engine.get_consent_versions(people[0].id if len(people) == 1 else None)

    def get_status(person: Person) -> ConsentStatus:
        other_versions = {stored_versions.get(person.id, {}).get(trait) for trait in person.samples} - current_versions
        if not other_versions:
            return ConsentStatus.CURRENT
        return ConsentStatus.ON_FILE if other_versions == {on_file_version} else ConsentStatus.OUTDATED

    return {person.id: get_status(person) for person in people}
