"""Unencrypted exports of one person's data, the list of people, attendance and the audit log."""

import json
import zipfile
from collections.abc import Callable, Iterable
from datetime import date, datetime
from pathlib import Path

import cv2

from biogui.engine.attendance import get_today, list_attendance
from biogui.errors import BioguiError
from biogui.formats.tables import write_csv
from biogui.gallery import Action, AuditEvent, Gallery
from biogui.gallery.staging import create_staging_directory
from biogui.messages import _
from biogui.traits import TRAITS


def export_person(gallery: Gallery, person_id: str, path: Path) -> None:
    """Atomically write a ZIP file of `person.json` and `<trait>/<sample id>.png` to `path`, with mode 0600."""
    _require_other_file(gallery, path)
    if (person := gallery.get_person(person_id)) is None:
        raise BioguiError(_("That person is no longer enrolled."))
    stored_samples = gallery.samples.get_person_samples(person_id)
    samples = {f"{sample.trait}/{sample_id}.png": sample for sample_id, sample in stored_samples.items()}
    sample_dates = gallery.repair.get_sample_dates(person_id)
    saved_times = [_format_time(sample_dates.get(sample_id)) or None for sample_id in stored_samples]
    record = {
        "id": person.id,
        "name": person.name,
        "reference": person.reference,
        "enrolled_at": person.enrolled_at.isoformat(),
        "consents": [
            {
                "version": item.version,
                "text": item.text,
                "language": item.language,
                "traits": item.traits,
                "given_at": item.given_at.isoformat(),
                "retention_seconds": item.retention_seconds,
            }
            for item in gallery.list_consents(person_id)
        ],
        "skipped": gallery.get_skipped_traits(person_id),
        "samples": [
            {"file": file, "side": item.side, "quality": item.quality.score, "saved_at": saved_at}
            for (file, item), saved_at in zip(samples.items(), saved_times, strict=True)
        ],
        "attendance": [
            {"day": item.day.isoformat(), "checked_in_at": item.at.isoformat(), "method": item.method.value}
            for item in gallery.attendance.list_person_check_ins(person_id)
        ],
        "events": [
            {"at": event.at.isoformat(), "action": event.action.value, "detail": event.detail}
            for event in gallery.audit.list_events(person_id)
        ],
    }
    try:
        with create_staging_directory(path.parent) as staging_directory:
            temporary_path = staging_directory / "export.zip"
            temporary_path.touch(mode=0o600)
            with zipfile.ZipFile(temporary_path, "w") as archive:
                archive.writestr("person.json", json.dumps(record, indent=2, ensure_ascii=False))
                for file, sample in samples.items():
                    archive.writestr(file, cv2.imencode(".png", sample.pixels)[1].tobytes())
            temporary_path.replace(path)
    except OSError as error:
        raise BioguiError(_("Cannot write {path}: {cause}.").format(path=path, cause=error.strerror)) from error
    _record_export(gallery, "all their data", person_id)


def export_audit(gallery: Gallery, path: Path, is_selected: Callable[[AuditEvent], bool] | None = None) -> None:
    """Write the events that are selected, by default all, to `path` as CSV, newest first.

    An erased person has an id, but no name or reference.
    """
    _require_other_file(gallery, path)
    rows = [
        (
            *(event.at.isoformat(timespec="seconds"), event.action.value, event.person or "", event.name or ""),
            *(event.detail, event.reference, event.operator or "", event.station or ""),
        )
        for event in filter(is_selected, gallery.audit.list_events())
    ]
    write_csv(path, [("time", "action", "id", "name", "detail", "reference", "operator", "station"), *rows])
    _record_export(gallery, "the audit log")


def export_people(gallery: Gallery, path: Path, person_ids: Iterable[str]) -> None:
    """Write `person_ids` to `path` as CSV, in that order, with their sample count for each trait."""
    _require_other_file(gallery, path)
    people = {person.id: person for person in gallery.people()}
    rows = [
        (
            *(person.name, person.reference, person.id, _format_time(person.enrolled_at)),
            *(person.samples.get(trait, 0) for trait in TRAITS),
        )
        for person in filter(None, map(people.get, person_ids))
    ]
    write_csv(path, [("name", "reference", "id", "enrolled", *TRAITS), *rows])
    _record_export(gallery, "the list of people")


def export_attendance(gallery: Gallery, path: Path, day: date | None) -> None:
    """Write everyone's attendance on `day`, by default today, to `path` as CSV."""
    _require_other_file(gallery, path)
    day = day or get_today()
    rows = [
        (
            *(day.isoformat(), item.person.name, item.person.reference, item.person.id),
            *("yes" if item.is_present else "no", _format_time(item.checked_in_at), str(item.method or "")),
        )
        for item in list_attendance(gallery, day)
    ]
    write_csv(path, [("day", "name", "reference", "id", "present", "checked_in_at", "method"), *rows])
    _record_export(gallery, f"the attendance of {day}")


def _format_time(time: datetime | None) -> str:
    return time.astimezone().isoformat(timespec="seconds") if time else ""


def _record_export(gallery: Gallery, detail: str, person_id: str | None = None) -> None:
    if not gallery.read_only:
        gallery.audit.record_event(Action.EXPORTED, person_id, detail)


def _require_other_file(gallery: Gallery, path: Path) -> None:
    if gallery.path and path.exists() and path.samefile(gallery.path):
        raise BioguiError(_("{path} is the gallery itself. Choose another file.").format(path=path))
