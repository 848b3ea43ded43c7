"""The People page's actions that apply to one record or to several."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from biogui.application.maintenance import describe_deleted_copies
from biogui.engine import Person
from biogui.messages import _, ngettext
from biogui.ui import dialogs
from biogui.ui.people.merge_dialog import MergeDialog
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_names, format_person_count, format_person_label, format_sample_count


class RecordActions:
    """Each method opens a dialog over `parent`. `select_person` is called with the id of a merged record."""

    def __init__(self, parent: QWidget, session: WorkstationSession, select_person: Callable[[str], object]) -> None:
        self._parent, self._session, self._select_person = parent, session, select_person

    def withdraw_consent(self, people: Sequence[Person]) -> None:
        text = _("{text}\nTheir name, consent, attendance and {samples} will be erased. This cannot be undone.")
        notice = ngettext("The person is erased.", "The people are erased.", len(people))
        self._request_erasure(people, _("Erase {name}?"), text, _("Erase"), self._session.engine.forget, notice)

    def delete_mistakes(self, people: Sequence[Person]) -> None:
        text = _(
            "{text}\nThe name, consent, attendance and {samples} will be deleted. The audit log records a mistake, "
            "not withdrawn consent, and the same files can be imported again. This cannot be undone."
        )
        notice = ngettext("The record is deleted.", "The records are deleted.", len(people))
        title, delete_mistake = _("Delete {name}, enrolled by mistake?"), self._session.engine.delete_mistake
        self._request_erasure(people, title, text, _("Delete"), delete_mistake, notice)

    def merge_people(self, people: Sequence[Person]) -> None:
        """Merge two `people`, or one with a record that the operator then chooses. The older record is preselected."""

        def report_merge(kept_id: str, deleted_paths: list[Path]) -> None:
            self._select_person(kept_id)
            self._report_erasure(_("The records are merged."), deleted_paths)

        oldest_first = sorted(people, key=lambda person: person.enrolled_at)
        MergeDialog(self._parent, self._session, oldest_first, report_merge).open()

    def export_list(self, people: Sequence[Person]) -> None:
        if path := dialogs.choose_output_file(self._parent, _("Export"), "people.csv"):
            notice = _("Saved {name}. It is not encrypted.").format(name=path.name)
            task = partial(self._session.engine.export_people, path, [person.id for person in people])
            self._session.submit_change(task, lambda _result: self._session.notice.emit(notice), self.show_error)

    def show_error(self, message: str) -> None:
        dialogs.show_failure(self._parent, message)

    def _request_erasure(
        self,
        people: Sequence[Person],
        title: str,
        text: str,
        accept_text: str,
        erase_person: Callable[[str], list[Path]],
        notice: str,
    ) -> None:
        if len(people) == 1:
            name, details = people[0].name, " · ".join(filter(None, (people[0].reference, people[0].id)))
        else:
            name, details = format_person_count(len(people)), format_names(list(map(format_person_label, people)))
        samples = format_sample_count(sum(sum(person.samples.values()) for person in people))
        submit_erasure = partial(
            self._session.submit_change,
            lambda: [path for person in people for path in erase_person(person.id)],
            partial(self._report_erasure, notice),
            self.show_error,
        )
        dialogs.request_confirmation(
            self._parent,
            title.format(name=name),
            text.format(text=details, samples=samples),
            accept_text,
            submit_erasure,
        )

    def _report_erasure(self, notice: str, deleted_paths: list[Path]) -> None:
        self._session.notice.emit(notice)
        if deleted_paths:
            title = _("A replaced gallery was deleted")
            dialogs.show_message(self._parent, title, describe_deleted_copies(deleted_paths))
