"""The Settings page: station preferences and gallery settings."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLayout, QScrollArea, QSpinBox, QWidget

from biogui.application.maintenance import describe_shorter_consents
from biogui.capture import DirectorySource, FrameSource, VideoSource, list_cameras, video
from biogui.engine import DAY_SECONDS
from biogui.engine.profiles import list_profile_names
from biogui.messages import LANGUAGES, N_, _, ngettext
from biogui.traits import TRAITS
from biogui.ui import dialogs, maintenance, theme
from biogui.ui.camera_preview import CameraPreviewDialog, list_streamed_sources
from biogui.ui.consent import ConsentEditor
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_person_count, format_timestamp, format_trait_title, format_translated_language
from biogui.ui.widgets import GAP, Label, create_action_button, create_card, create_column, create_row
from biogui.ui.workstation.lock import LOCK_MINUTES

_PROFILES = {"default": N_("The best at hand"), "paper": N_("The paper's: Fisherimages and Gabor")}
_THEMES = {"system": N_("As the system"), "light": N_("Light"), "dark": N_("Dark")}
_TARGET_FPIRS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


class OptionComboBox(QComboBox):
    """Calls `on_selected` on user activation only, never on programmatic changes."""

    def __init__(self, name: str, on_selected: Callable[[Any], object]) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda row_index: on_selected(self._values[row_index]))

    def set_options(self, options: Mapping[Any, str], current: object) -> None:
        self._values = list(options)
        self.clear()
        self.addItems(list(options.values()))
        self.setCurrentIndex(self._values.index(current))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SettingsPage(Page):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Settings"), _("Changes hold at once."))
        station = self._station = session.station
        self._cameras: list[FrameSource] = []
        self.trait_checkboxes = {trait: QCheckBox(format_trait_title(trait)) for trait in TRAITS}
        self.sources = {
            trait: OptionComboBox(
                _("Source of the {trait}").format(trait=_(trait)), partial(self._select_source, trait)
            )
            for trait in TRAITS
        }
        for trait, checkbox in self.trait_checkboxes.items():
            checkbox.setIcon(theme.get_icon(TRAITS[trait].icon))
            checkbox.clicked.connect(partial(self._toggle_trait, trait))
        self.sample_count = OptionComboBox(_("Shots of each trait"), partial(station.set_choice, "shots"))
        self.profile = OptionComboBox(_("Matchers"), partial(station.set_choice, "profile"))
        self.theme = OptionComboBox(_("Theme"), partial(station.set_choice, "theme"))
        self.language = OptionComboBox(_("Language"), self._select_language)
        self.lock = OptionComboBox(_("Lock when idle for"), partial(station.set_choice, "lock"))
        self.target_fpir = OptionComboBox(_("False accepts"), lambda rate: session.update_settings(target_fpir=rate))
        self.sound, self.liveness = QCheckBox(_("Guide the head turn with sounds")), QCheckBox(_("Require a head turn"))
        self.sound.clicked.connect(lambda: station.set_choice("sound", self.sound.isChecked()))
        self.liveness.clicked.connect(lambda: session.update_settings(checks_liveness=self.liveness.isChecked()))
        self.retention = QSpinBox(maximum=36_500, suffix=_(" days"))
        self.retention.setSpecialValueText(_("Never"))
        self.retention.setAccessibleName(_("Days after which people are erased"))
        self.apply_button = create_action_button(_("Apply…"), self._apply_retention)
        self.retention.valueChanged.connect(lambda: self.apply_button.setEnabled(True))
        retention = create_row(self.retention, self.apply_button)
        retention.setStretch(0, 1)
        edit_button = create_action_button(
            _("Edit…"), lambda: ConsentEditor(self, session).open(), icon="pencil-outline"
        )
        edit_button.setAccessibleName(_("Edit the consent text"))
        self.preview_button = create_action_button(
            _("Preview…"), lambda: CameraPreviewDialog(self, session).open(), icon="camera-outline"
        )
        self.last_backup = Label(role="caption", wrap=True)
        source_section = _create_section(
            _("Traits and their sources"),
            _("One webcam can serve both face and ear. A trait with no source takes image files."),
            *((self.trait_checkboxes[trait], self.sources[trait], "") for trait in TRAITS),
            (
                Label(),
                create_row(
                    create_action_button(_("Look for cameras"), self._find_cameras, icon="refresh"),
                    self.preview_button,
                    None,
                ),
                "",
            ),
        )
        station_section = _create_section(
            _("This station"),
            _("Remembered on this computer."),
            (Label(_("Shots")), self.sample_count, _("Of each trait, when someone enrolls.")),
            (Label(_("Matchers")), self.profile, ""),
            (Label(_("Theme")), self.theme, ""),
            (Label(_("Language")), self.language, ""),
            (Label(_("Lock after")), self.lock, ""),
            (Label(_("Sound")), self.sound, ""),
        )
        gallery_section = _create_section(
            _("This gallery"),
            _("Kept in the gallery, so they hold for every window and command that opens it."),
            (
                Label(_("False accepts")),
                self.target_fpir,
                _("How often a stranger may be taken for someone. A stricter target leaves more attempts undecided."),
            ),
            (
                Label(_("Erase after")),
                retention,
                _("Counted from each person's enrollment. Nobody is kept for longer than they agreed to."),
            ),
            (Label(_("Liveness")), self.liveness, _("Without it, a camera accepts a photograph.")),
            (Label(_("Consent text")), create_row(edit_button, None), ""),
        )
        maintenance_buttons = [
            create_action_button(_(title), partial(open_dialog, self, session))
            for title, open_dialog in maintenance.MAINTENANCE_ACTIONS.items()
        ]
        for item in maintenance_buttons:
            item.setEnabled(session.engine.address is not None)
        maintenance_section = _create_section(
            _("The gallery's file"),
            _("An enrollment day cannot be repeated, so back it up to another disk."),
            (
                Label(_("Backups")),
                create_column(create_row(*maintenance_buttons[:2], None), self.last_backup, gap=4),
                "",
            ),
            (Label(_("Safety")), create_row(*maintenance_buttons[2:], None), ""),
        )
        columns = create_row(gap=GAP)
        columns.addLayout(create_column(source_section, station_section, None, gap=GAP), 1)
        columns.addLayout(create_column(gallery_section, maintenance_section, None, gap=GAP), 1)
        (content := QWidget()).setLayout(columns)
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setWidget(content)
        self.body.addWidget(scroll_area, 1)
        self._initial_sources = [source for source in station.sources.values() if source]
        station.changed.connect(self._refresh_controls)
        session.settings_changed.connect(self._refresh_controls)
        session.status_loaded.connect(self._show_last_backup)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_controls()
        self._find_cameras()

    def _find_cameras(self) -> None:
        self.session.reader.submit_job(
            lambda _job: list_cameras(), self._on_cameras_found, cancellation_key=(self, "cameras")
        )

    def _on_cameras_found(self, cameras: Sequence[FrameSource]) -> None:
        if [item.key for item in cameras] != [item.key for item in self._cameras]:
            self._cameras = list(cameras)
            self._refresh_controls()

    def _show_last_backup(self) -> None:
        status = self.session.status
        if status.last_backup_time is None:
            self.last_backup.setText(_("There is no backup yet."))
        else:
            text = _("Last backup: {time}. Enrolled since: {count:,}.")
            time = format_timestamp(status.last_backup_time)
            self.last_backup.setText(text.format(time=time, count=status.enrolled_since_backup_count))

    def _refresh_controls(self) -> None:
        self._show_last_backup()
        self.preview_button.setEnabled(bool(list_streamed_sources(self.session)))
        station, settings = self._station, self.session.status.settings
        configured = [source for trait in TRAITS if (source := station.get_source(trait))]
        sources_by_key = {source.key: source for source in (*self._cameras, *self._initial_sources, *configured)}
        options: dict[Any, str] = {None: _("No source: files only")}
        for source in sources_by_key.values():
            duplicates = [other for other in sources_by_key.values() if other.label == source.label]
            number = f" ({duplicates.index(source) + 1})" if len(duplicates) > 1 else ""
            is_disconnected = source.live and all(camera.key != source.key for camera in self._cameras)
            options[source] = source.label + number + _(" (not connected)") * is_disconnected
        options |= {VideoSource: _("A video file…"), DirectorySource: _("A folder of images…")}
        for trait in TRAITS:
            source_in_use = station.get_source(trait)
            self.trait_checkboxes[trait].setChecked(trait in station.sources)
            self.sources[trait].set_options(options, source_in_use and sources_by_key[source_in_use.key])
        self.sample_count.set_options({count: str(count) for count in range(1, 6)}, station.samples_per_trait)
        self.profile.set_options({name: _(_PROFILES.get(name, name)) for name in list_profile_names()}, station.profile)
        self.theme.set_options({mode: _(title) for mode, title in _THEMES.items()}, station.theme)
        languages = {language: format_translated_language(language) for language in LANGUAGES}
        self.language.set_options({None: _("As the system"), **languages}, station.language)
        timeouts = {
            minutes: ngettext("{count} idle minute", "{count} idle minutes", minutes).format(count=minutes)
            for minutes in sorted(LOCK_MINUTES)
            if minutes
        }
        self.lock.set_options(timeouts | {0: _("Never")}, station.get_choice("lock", LOCK_MINUTES))
        rates = sorted({*_TARGET_FPIRS, settings.target_fpir}, reverse=True)
        self.target_fpir.set_options(
            {rate: _("1 in {count:,.0f}").format(count=1 / rate) for rate in rates}, settings.target_fpir
        )
        self.sound.setChecked(station.plays_sound)
        self.liveness.setChecked(settings.checks_liveness)
        self.retention.setValue(math.ceil((settings.retention_seconds or 0) / DAY_SECONDS))
        self.apply_button.setEnabled(False)

    def _select_language(self, language: str | None) -> None:
        self._station.set_choice("language", language)
        self.session.notice.emit(_("The language changes when biogui next starts."))

    def _toggle_trait(self, trait: str) -> None:
        if list(self._station.sources) == [trait]:
            self.session.notice.emit(_("At least one trait has to stay on."))
            self._refresh_controls()
        else:
            self._station.set_trait_enabled(trait, self.trait_checkboxes[trait].isChecked())

    def _select_source(self, trait: str, selected: Any) -> None:
        if selected is VideoSource:
            name_filter = _("Videos ({patterns})").format(patterns=dialogs.format_patterns(video.SUFFIXES))
            path = dialogs.choose_file(self, _("A video for the {trait}").format(trait=_(trait)), name_filter)
        elif selected is DirectorySource:
            path = dialogs.choose_directory(self, _("A folder of images for the {trait}").format(trait=_(trait)))
        else:
            self._station.set_source(trait, selected)
            return
        if path:
            self._station.set_source(trait, selected(path))
        self._refresh_controls()

    def _apply_retention(self) -> None:
        period, engine = self.retention.value() * DAY_SECONDS or None, self.session.engine
        apply_period = partial(self.session.update_settings, retention_seconds=period)

        def confirm_and_apply(counts: tuple[int, int]) -> None:
            expiring_count, shorter_count = counts
            if shorter_count:
                self.session.notice.emit(describe_shorter_consents(shorter_count))
            if expiring_count:
                people = format_person_count(expiring_count)
                text = _("{people} enrolled longer ago than that, and will be erased now. This cannot be undone.")
                dialogs.request_confirmation(
                    self,
                    _("Erase people after {period}?").format(period=self.retention.text()),
                    text.format(people=people),
                    _("Erase {people}").format(people=people),
                    apply_period,
                )
            else:
                apply_period()

        self.session.reader.submit_job(
            lambda _job: (engine.count_expiring(period), engine.count_shorter_consents(period)),
            confirm_and_apply,
            cancellation_key=self,
        )


def _create_section(title: str, description: str, *rows: tuple[QWidget, QWidget | QLayout, str]) -> QWidget:
    grid = QGridLayout()
    grid.setColumnMinimumWidth(0, 110)
    grid.setColumnStretch(1, 1)
    grid.setVerticalSpacing(10)
    for name, field, note in rows:
        row_index = grid.rowCount()
        name.setFixedHeight(30)
        grid.addWidget(name, row_index, 0, Qt.AlignmentFlag.AlignTop)
        grid.addLayout(
            create_column(field, *([Label(note, "caption", wrap=True)] if note else []), gap=4), row_index, 1
        )
    return create_card(
        create_column(Label(title, "heading"), Label(description, "muted", wrap=True), gap=3), grid, gap=14
    )
