"""Shared widgets."""

from biogui.ui.widgets.controls import (
    Card,
    EmptyState,
    IconLabel,
    create_action_button,
    create_button,
    create_logo,
    set_button_text,
)
from biogui.ui.widgets.drop_target import DropTarget
from biogui.ui.widgets.layouts import GAP, create_card, create_column, create_row
from biogui.ui.widgets.pixmaps import crop_portrait, draw_portrait, to_pixmap
from biogui.ui.widgets.text import ElidedLabel, Label, escape_tooltip

__all__ = [
    "GAP",
    "Card",
    "DropTarget",
    "ElidedLabel",
    "EmptyState",
    "IconLabel",
    "Label",
    "create_action_button",
    "create_button",
    "create_card",
    "create_column",
    "create_logo",
    "create_row",
    "crop_portrait",
    "draw_portrait",
    "escape_tooltip",
    "set_button_text",
    "to_pixmap",
]
