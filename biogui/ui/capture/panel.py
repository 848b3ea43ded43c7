"""One trait's card: a stateless view of a `CaptureSession`."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from biogui.capture import CaptureSession, Selection, SkipReason
from biogui.capture.frame_selector import MAX_TRIES
from biogui.messages import _, ngettext
from biogui.traits import TRAITS, Hint
from biogui.traits.provenance import Liveness
from biogui.ui import dialogs, theme
from biogui.ui.capture.gauges import QualityMeter, SampleStrip
from biogui.ui.capture.preview import Preview
from biogui.ui.text import capitalize_first, format_trait_title, lowercase_first
from biogui.ui.widgets import (
    DropTarget,
    ElidedLabel,
    IconLabel,
    Label,
    create_action_button,
    create_button,
    create_card,
    create_column,
    create_row,
    set_button_text,
)

_OPERATOR_SKIP_REASONS = (SkipReason.DECLINED, SkipReason.COVERED, SkipReason.NOT_CAPTURED, SkipReason.SENSOR_FAULT)
_MARGIN, _ICON_BUTTON_WIDTH = 14, 40
_COMPACT_WIDTH, _MAX_WIDGET_WIDTH = 300, 2**24 - 1
_NOT_FOUND_HINTS = (Hint.SHOW_FACE, Hint.SHOW_EAR)
"""Hints for which the trait's instruction is shown instead."""


class CapturePanel(DropTarget):
    files_chosen = Signal(str, list)
    """Emitted with the trait and the paths."""
    operator_acted = Signal(str)
    """Emitted with the trait when the operator captures or skips it, which cancels the loading of its files."""

    def __init__(self, trait: str, capture_session: CaptureSession) -> None:
        super().__init__()
        self.trait, self._capture_session = trait, capture_session
        self.is_loading = False
        self._displayed_state: tuple[object, ...] = ()
        self.preview, self.meter, self.sample_strip = Preview(trait), QualityMeter(trait), SampleStrip()
        self._status_icon, self._source_label = IconLabel(TRAITS[trait].icon, 22), ElidedLabel(role="caption")
        self._source_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.hint = Label(role="heading", wrap=True)
        self.hint.setFixedHeight(42)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.capture_button = create_action_button(_("Capture"), self.trigger_capture, icon="camera-outline")
        self.load_button = create_action_button(_("File"), self._choose_files, "flat", "folder-open-outline")
        self.load_button.setAccessibleName(_("Load the {trait} from files").format(trait=_(trait)))
        self.skip_button = create_button(_("Skip"), "flat", "debug-step-over")
        self.skip_button.setAccessibleName(_("Skip the {trait}").format(trait=_(trait)))
        self.skip_button.setMenu(menu := QMenu(self))
        for reason in _OPERATOR_SKIP_REASONS:
            menu.addAction(capitalize_first(_(reason.template)), partial(self._skip_trait, reason))
        self._shrinkable_buttons = {button: button.text() for button in (self.load_button, self.skip_button)}
        for button in self._shrinkable_buttons:
            button.setMinimumWidth(_ICON_BUTTON_WIDTH)
            button.setToolTip(button.accessibleName())
        self.confirm_button = create_action_button(_("Confirm presence"), self._confirm_presence, icon="account-check")
        self.confirm_button.setToolTip(_("You see this person in front of you. The audit log records this."))
        self.confirm_button.hide()
        heading = create_row(self._status_icon, Label(format_trait_title(trait), "heading"))
        heading.addWidget(self._source_label, 1)
        buttons = create_row(self.capture_button, None, self.load_button, self.skip_button, gap=0)
        self._spacer = QWidget()
        self._spacer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self._spacer.hide()
        self._card = create_card(
            heading,
            self.preview,
            self.hint,
            self.confirm_button,
            self.meter,
            self.sample_strip,
            self._spacer,
            buttons,
            gap=10,
            margin=_MARGIN,
        )
        self.setLayout(create_column(self._card))
        self.setAccessibleName(_("{trait} capture").format(trait=format_trait_title(trait)))
        self.setAcceptDrops(True)

    def open_paths(self, paths: list[Path]) -> None:
        self.files_chosen.emit(self.trait, paths)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()

    def _fit_buttons(self) -> None:
        """Reduce the File button, and then the Skip button, to its icon while the row of buttons does not fit."""
        for button, text in self._shrinkable_buttons.items():
            button.setText(text)
        for button in self._shrinkable_buttons:
            widths = (item.sizeHint().width() for item in (self.capture_button, *self._shrinkable_buttons))
            if sum(widths) > self.width() - 2 * _MARGIN - 2:
                button.setText("")

    def set_compact(self, is_compact: bool) -> None:
        """A compact panel is narrow, and shows its samples as thumbnails with no preview."""
        self.preview.setVisible(not is_compact)
        self.meter.setVisible(not is_compact)
        self._spacer.setVisible(is_compact)
        self.setMinimumWidth(_COMPACT_WIDTH if is_compact else 0)
        self.setMaximumWidth(max(_COMPACT_WIDTH, self.minimumSizeHint().width()) if is_compact else _MAX_WIDGET_WIDTH)

    def trigger_capture(self) -> None:
        """Force a running capture to finish; otherwise start a new one."""
        selection = self._capture_session.get_selection(self.trait)
        self.operator_acted.emit(self.trait)
        if selection and not selection.finished:
            self._capture_session.force_capture(self.trait)
        else:
            self._capture_session.start_capture(self.trait)

    def refresh_panel(self) -> None:
        capture_session, trait = self._capture_session, self.trait
        selection, current_sample, source = (
            capture_session.get_selection(trait),
            capture_session.get_current_sample(trait),
            capture_session.sources.get(trait),
        )
        samples = selection.samples if selection else ()
        is_live = self._update_preview(selection)
        best = samples[0] if samples else current_sample if is_live else None
        self.meter.show_quality(best.quality if best else None)
        slot_count = capture_session.sample_count if source and not (selection and selection.finished) else 0
        self.sample_strip.show_samples(samples, slot_count, selection.progress if selection else 0)
        action_label, accessible_name = self._describe_action(selection)
        displayed_state = (*self._describe_state(selection), action_label, source and source.label)
        if displayed_state != self._displayed_state:
            self._displayed_state = displayed_state
            hint, icon, token = displayed_state[:3]
            self.hint.setText(hint)
            self._status_icon.set_icon(icon, token)
            self._source_label.setText(source.label if source else _("Files only"))
            theme.set_role(self._card, "prompted" if token == "accent" else "card")
            set_button_text(self.capture_button, action_label)
            self._fit_buttons()
            self.capture_button.setAccessibleName(accessible_name)
            self.capture_button.setEnabled(source is not None)
            self.confirm_button.setVisible(trait == "face" and bool(selection and selection.liveness_failure))

    def _describe_action(self, selection: Selection | None) -> tuple[str, str]:
        """Return the capture button's text and accessible name."""
        trait = self.trait
        if selection is None:
            return _("Start"), _("Start the {trait}").format(trait=_(trait))
        if selection.finished:
            return _("Retake"), _("Retake the {trait}").format(trait=_(trait))
        if self._capture_session.get_turn_prompt(trait):
            return _("Cannot turn"), _("Capture the face without the head turn")
        return _("Capture"), _("Capture the {trait}").format(trait=_(trait))

    def _update_preview(self, selection: Selection | None) -> bool:
        """Update the preview, and return True if it shows a live frame."""
        feed, source = self._capture_session.get_feed(self.trait), self._capture_session.sources.get(self.trait)
        if selection and selection.finished:
            self.preview.show_still(next(iter(selection.samples), None), _("Skipped"), "debug-step-over")
        elif feed and (frame := feed.get_latest_frame()):
            current_sample = self._capture_session.get_current_sample(self.trait)
            self.preview.turn_prompt = self._capture_session.get_turn_prompt(self.trait)
            self.preview.show_frame(
                frame, current_sample, mirrored=feed.source.live, guided=not feed.source.yields_stills
            )
            return True
        elif feed:
            self.preview.show_still(None, feed.status.message, "camera-off-outline" if feed.status.faulty else "")
        elif source:
            self.preview.show_still(
                None, _("Images from {label} show here once the capture starts.").format(label=source.label)
            )
        else:
            self.preview.show_still(None, _("Drop images here,\nor choose a camera in Settings."), "image-plus-outline")
        return False

    def _describe_state(self, selection: Selection | None) -> tuple[str, str, str]:
        """Return the status text, its icon and its color token."""
        trait, feed = TRAITS[self.trait], self._capture_session.get_feed(self.trait)
        if self.is_loading:
            return _("Reading the files…"), trait.icon, "muted"
        if selection and selection.state == "skipped":
            return _("Skipped: {hint}").format(hint=selection.hint), "minus-circle", "muted"
        if selection and selection.liveness_failure:
            failure = capitalize_first(_(selection.liveness_failure.template))
            return failure, "restart", "warning"
        if selection and selection.samples and selection.samples[0].provenance.liveness is Liveness.CONFIRMED:
            return _("Presence confirmed"), "account-check", "good"
        if selection and selection.state == "done":
            quality = selection.samples[0].quality
            if selection.flagged or quality.grade == "poor":
                text = (
                    _("Accepted, but poor: {hint}").format(hint=quality.hint)
                    if quality.hint
                    else _("Accepted, but poor")
                )
                return text, "alert-circle", "warning"
            count = len(selection.samples)
            return (
                ngettext("{count} sample ready", "{count} samples ready", count).format(count=count),
                "check-circle",
                "good",
            )
        if feed and feed.status.faulty:
            return _("Waiting for the camera to come back"), "alert-circle", "bad"
        if selection is None:
            return (
                _("Not started") if self._capture_session.sources.get(self.trait) else _("No image yet"),
                trait.icon,
                "muted",
            )
        if self.trait == "ear" and self._capture_session.get_turn_prompt("ear"):
            return _("Captured during the head turn"), trait.icon, "muted"
        if self._capture_session.prompted_trait != self.trait and selection.state == "looking":
            return _("Next: {instruction}").format(instruction=lowercase_first(trait.instruction)), trait.icon, "muted"
        hint = selection.hint if selection.hint and selection.code not in _NOT_FOUND_HINTS else trait.instruction
        if selection.failed_tries:
            number = min(MAX_TRIES, selection.failed_tries + 1)
            hint = _("{hint} (try {number} of {total})").format(hint=hint, number=number, total=MAX_TRIES)
        return capitalize_first(hint), trait.icon, "accent"

    def _confirm_presence(self) -> None:
        self._capture_session.confirm_presence()
        self.capture_button.setFocus()

    def _choose_files(self) -> None:
        if paths := dialogs.choose_images(self, _("Images of the {trait}").format(trait=_(self.trait))):
            self.open_paths(paths)

    def _skip_trait(self, reason: SkipReason) -> None:
        self.operator_acted.emit(self.trait)
        self._capture_session.skip_trait(self.trait, reason)
