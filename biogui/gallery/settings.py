"""Storage of `GallerySettings`."""

import json

from sqlalchemy import select

from biogui.addresses import ServerUrl
from biogui.gallery import schema
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.records import Action, GallerySettings

_KEYS = {
    "target_fpir": "false_accepts",
    "retention_seconds": "retention_seconds",
    "consent_text": "consent_text",
    "consent_translations": "consent_translations",
    "checks_liveness": "liveness",
}
"""The stored key of each field. The keys are part of the file format."""
_SELECT_SETTINGS = select(schema.settings)


def read_settings(database: Database) -> GallerySettings:
    stored = {key: json.loads(value) for key, value in database.query_cached(_SELECT_SETTINGS)}
    values = {field: stored[key] for field, key in _KEYS.items() if key in stored}
    return GallerySettings(**values, is_on_server=isinstance(database.address, ServerUrl))


def write_settings(database: Database, settings: GallerySettings) -> None:
    """Store `settings`, with an audit event for each field that changes."""
    with database.begin_transaction():
        previous = read_settings(database)
        for field, key in _KEYS.items():
            old_value, value = getattr(previous, field), getattr(settings, field)
            database.insert_rows(schema.settings, [{"name": key, "value": json.dumps(value)}], on_conflict="replace")
            if value != old_value:
                change = "edited" if field.startswith("consent_") else f"{json.dumps(old_value)} to {json.dumps(value)}"
                AuditLog(database).record_event(Action.SETTINGS_CHANGED, None, f"{key}: {change}")
