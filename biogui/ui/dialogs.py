"""Message boxes, confirmations and file dialogs. All text is rendered as plain text."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from biogui.messages import _
from biogui.ui.widgets import Label, create_button


class Dialog(QDialog):
    """A title, a description, the `body` layout and two buttons. Show it with `open`; it is deleted on close."""

    def __init__(self, parent: QWidget | None, title: str, text: str, accept_text: str, role: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle("biogui")
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, parent is not None)
        self.setMinimumWidth(480)
        self.title, self.text = Label(title, "title", wrap=True), Label(text, "muted", wrap=True)
        self.error_label = Label("", "error", wrap=True)
        self.error_label.hide()
        self.accept_button, self.cancel_button = create_button(accept_text, role), create_button(_("Cancel"))
        self.accept_button.clicked.connect(self.submit_form)
        self.cancel_button.clicked.connect(self.reject)
        self.body, self.buttons = QVBoxLayout(), QHBoxLayout()
        self.buttons.addStretch()
        self.buttons.addWidget(self.cancel_button)
        self.buttons.addWidget(self.accept_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 22, 24, 20)
        layout.setSpacing(10)
        layout.addWidget(self.title)
        layout.addWidget(self.text)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.error_label)
        layout.addSpacing(6)
        layout.addLayout(self.buttons)
        (self.cancel_button if role == "danger" else self.accept_button).setDefault(True)

    def add_field(self, widget: QWidget, caption: str = "") -> None:
        """Append `widget` to `body` and to the tab order, under an optional `caption`."""
        if caption:
            widget.setAccessibleName(caption)
            self.body.addWidget(Label(caption, "strong"))
        self.body.addWidget(widget)
        self.setTabOrder(widget, self.cancel_button)
        self.setTabOrder(self.cancel_button, self.accept_button)
        if self.focusWidget() is None and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
            widget.setFocus()

    def submit_form(self) -> None:
        self.accept()

    def show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))
        self.accept_button.setEnabled(True)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def request_confirmation(
    parent: QWidget, title: str, text: str, accept_text: str, on_confirmed: Callable[[], object]
) -> Dialog:
    """Call `on_confirmed` if the operator confirms an irreversible action. Enter and Escape both cancel."""
    dialog = Dialog(parent, title, text, accept_text, "danger")
    dialog.accepted.connect(on_confirmed)
    dialog.open()
    return dialog


def show_message(parent: QWidget | None, title: str, text: str) -> Dialog:
    """Open a dialog with selectable `text` and one button."""
    dialog = Dialog(parent, title, text, _("Close"))
    dialog.cancel_button.hide()
    dialog.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.text.setVisible(bool(text))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
    return dialog


def show_failure(parent: QWidget, message: str) -> None:
    """Open a dialog with the error `message` of a failed action."""
    show_message(parent, _("That could not be done"), message)


def show_table(parent: QWidget, title: str, rows: Iterable[tuple[str, str]]) -> Dialog:
    """Open a message dialog that lists `rows` of a term and its description."""
    dialog, form = Dialog(parent, title, "", _("Close")), QFormLayout()
    dialog.cancel_button.hide()
    dialog.text.hide()
    form.setHorizontalSpacing(24)
    for term, description in rows:
        form.addRow(Label(term, "strong"), Label(description, "muted"))
    dialog.body.addLayout(form)
    dialog.open()
    return dialog


def format_patterns(suffixes: Iterable[str]) -> str:
    """Return the glob patterns of a file dialog's name filter, such as "*.csv *.tsv"."""
    return " ".join(f"*{suffix}" for suffix in suffixes)


def choose_files(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", name_filter)[0]]


def choose_images(parent: QWidget, title: str) -> list[Path]:
    from biogui.formats.images import SUFFIXES

    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
    return choose_files(parent, title, _("Images ({patterns});;All files (*)").format(patterns=patterns))


def choose_file(parent: QWidget, title: str, name_filter: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", name_filter + ";;" + _("All files (*)"))[0]
    return Path(name) if name else None


def choose_directory(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def choose_output_file(
    parent: QWidget, title: str, default_name: str, *, confirm_overwrite: bool = True
) -> Path | None:
    """Return a path to write, with the suffix of `default_name`, or None if cancelled."""
    suffix = Path(default_name).suffix
    dialog = QFileDialog(parent, title, default_name, f"*{suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not confirm_overwrite)
    dialog.setDefaultSuffix(suffix)
    selected_path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return selected_path
