"""Factories of box layouts and cards."""

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from biogui.ui.widgets.controls import Card

if TYPE_CHECKING:
    pass

GAP = 12


def create_row(*parts: QWidget | QLayout | None, gap: int = 8) -> QHBoxLayout:
    """Return a horizontal layout of `parts`, in which None is a stretch."""
    return _populate_layout(QHBoxLayout(), parts, gap)


def create_column(*parts: QWidget | QLayout | None, gap: int = 8) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), parts, gap)


def create_card(*parts: QWidget | QLayout | None, role: str = "card", gap: int = 8, margin: int = 18) -> Card:
    widget = Card(role)
    _populate_layout(QVBoxLayout(widget), parts, gap).setContentsMargins(margin, margin - 2, margin, margin - 2)
    return widget


def _populate_layout(layout: Any, parts: tuple[QWidget | QLayout | None, ...], gap: int) -> Any:
    assert isinstance(layout, QBoxLayout)
    layout.setSpacing(gap)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
