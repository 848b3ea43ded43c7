"""The form layout of the Evaluate page, and parsing of its list fields."""

from collections.abc import Iterable

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QLineEdit, QSpinBox, QWidget

from biogui.ui.widgets import ElidedLabel

FIELD_WIDTH = 220
_CAPTION_WIDTH = 130


class FieldLayout(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setHorizontalSpacing(12)
        self.setVerticalSpacing(8)

    def add_field(self, caption: str, field: QWidget | QLayout) -> None:
        label = ElidedLabel(caption, "muted")
        label.setFixedSize(_CAPTION_WIDTH, 30)
        if isinstance(field, QWidget):
            field.setAccessibleName(caption)
            field.setFixedWidth(FIELD_WIDTH)
        self.addRow(label, field)

    def add_combo_box(self, caption: str, options: Iterable[tuple[str, object]]) -> QComboBox:
        box = QComboBox()
        for text, value in options:
            box.addItem(text, value)
        self.add_field(caption, box)
        return box

    def add_spin_box(self, caption: str, minimum: int, maximum: int, value: int) -> QSpinBox:
        box = QSpinBox(minimum=minimum, maximum=maximum, value=value)
        self.add_field(caption, box)
        return box

    def add_line_edit(self, caption: str, placeholder: str) -> QLineEdit:
        line_edit = QLineEdit(placeholderText=placeholder)
        self.add_field(caption, line_edit)
        return line_edit


def split_tokens(field: QLineEdit) -> list[str]:
    """Return the values in `field`, which spaces or ", " separate."""
    return field.text().replace(", ", " ").split()
