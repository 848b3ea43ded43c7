"""The main window: sidebar, pages, menus and transient notices."""

import pkgutil
from collections.abc import Callable
from datetime import datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from biogui.application.maintenance import describe_clock_jump
from biogui.engine import Role
from biogui.messages import N_, _
from biogui.ui import dialogs, maintenance, theme
from biogui.ui.operators import open_operators_dialog
from biogui.ui.page import Page
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import Label, create_column, create_row
from biogui.ui.workstation.connection_notice import ConnectionNotice
from biogui.ui.workstation.lock import LockScreen
from biogui.ui.workstation.model_notice import ModelNotice
from biogui.ui.workstation.pages import PAGES, PageId
from biogui.ui.workstation.permissions import get_required_role
from biogui.ui.workstation.sidebar import Sidebar

_DEFAULT_SIZE = QSize(1366, 768)
_FRAME_ALLOWANCE = QSize(16, 48)
"""Room for the title bar and borders, whose size is unknown until the window manager has shown the window."""
_NOTICE_MILLISECONDS = 5000
_SHORTCUT_HELP = N_("""Enter: the highlighted button of the page
Tab and Space: reach and press anything else
Ctrl+1, Ctrl+2, …: the pages
Alt+1, Alt+2, …: start, capture or retake a trait
Alt+Left: one step back while enrolling
Ctrl+N: next person
Ctrl+E: enroll someone
Ctrl+F: find a person
Ctrl+Shift+L: lock""")

type _MenuEntry = tuple[str, str, Callable[[], object]] | None
"""The text, shortcut and slot of an action, or None for a separator."""


class WorkstationWindow(QMainWindow):
    switch_requested = Signal()
    """Emitted when the operator asks to open another gallery."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self.session, self.pages = session, dict[PageId, Page]()
        self.sidebar, self.stack = Sidebar(session), QStackedWidget()
        self.lock, self._content, central_widget = LockScreen(session), QWidget(), QStackedWidget()
        self.model_notice, self.connection_notice = ModelNotice(session), ConnectionNotice(session)
        self._content.setLayout(
            create_row(self.sidebar, create_column(self.connection_notice, self.model_notice, self.stack, gap=0), gap=0)
        )
        central_widget.addWidget(self._content)
        central_widget.addWidget(self.lock)
        self.setCentralWidget(central_widget)
        self.lock.changed.connect(central_widget.setCurrentIndex)
        self.lock.changed.connect(self._on_lock_changed)
        self._initial_revision, self._may_close = session.status.revision, False
        self.notice = Label(role="notice")
        self.notice.setParent(self)
        self.notice.hide()
        self._notice_timer = QTimer(self, interval=_NOTICE_MILLISECONDS, singleShot=True)
        self._notice_timer.timeout.connect(self._hide_notice)
        self.menus = self._create_menus()
        path = session.engine.address
        self.setWindowTitle(f"{path.name if path else _('Demo')} – biogui")
        self.resize((self.screen().availableSize() - _FRAME_ALLOWANCE).boundedTo(_DEFAULT_SIZE))
        if geometry := session.station.get_bytes("window/geometry"):
            self.restoreGeometry(geometry)
        self._theme = session.station.theme
        self.sidebar.page_selected.connect(self.open_page)
        session.notice.connect(self._show_notice)
        session.station.changed.connect(self._on_station_changed)
        session.passphrase_changed.connect(self.lock.request_new_passphrase)
        session.clock_jumped.connect(self._ask_about_clock)
        if session.status.retention.clock_jump_seconds:
            QTimer.singleShot(0, self, self._ask_about_clock)
        last_page_id = session.station.get_choice("window/page", tuple(PAGES))
        self._first_page_id = PageId.ENROLL if path and not session.status.person_count else last_page_id
        session.operators_changed.connect(self._apply_role)
        self._apply_role()

    def open_page(self, page_id: PageId) -> Any:
        if page_id not in self.pages:
            page_class = pkgutil.resolve_name(f"biogui.ui.{PAGES[page_id].factory}")
            self.pages[page_id] = page_class(self.session, self.open_page)
            self.stack.addWidget(self.pages[page_id])
        page = self.pages[page_id]
        if not self.session.status.has_role(role := get_required_role(page_id)):
            self._show_notice(_("That needs the role {role}.").format(role=_(role)))
            return page
        self.sidebar.buttons[page_id].setChecked(True)
        if self.stack.currentWidget() is not page or self.focusWidget() is None:
            self.stack.setCurrentWidget(page)
            page.setFocus()
        return page

    def shut_down(self) -> bool:
        """Stop all workers and close the gallery. Return False if a thread is still running."""
        self.close_without_backup()
        self.lock.timer.stop()
        for page in self.pages.values():
            page.release_resources()
        self._hide_notice()
        return self.session.shut_down()

    def close_without_backup(self) -> None:
        """Close without offering a backup."""
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if new_person_count := self._count_people_without_backup():
            event.ignore()
            offer = maintenance.BackupOffer(self, self.session, new_person_count)
            offer.accepted.connect(self.close_without_backup)
            offer.open()
            return
        self.session.station.set_value("window/geometry", self.saveGeometry())
        page_id = self._get_current_page_id()
        self.session.station.set_value("window/page", page_id.value)

    def _count_people_without_backup(self) -> int:
        """Return how many people enrolled after the last backup, or 0 if no sample was added in this window."""
        status = self.session.status
        is_unchanged = status.revision.newest_sample_id == self._initial_revision.newest_sample_id
        if self._may_close or self.lock.locked or self.session.engine.address is None or is_unchanged:
            return 0
        return status.enrolled_since_backup_count if status.has_role(Role.SUPERVISOR) else 0

    def _apply_role(self) -> None:
        """Ask for a sign-in if nobody is signed in. Otherwise make sure that a permitted page is open."""
        page_id = self._get_current_page_id()
        if self.session.status.operator is None:
            self.lock.lock_screen()
        elif not self.session.status.has_role(get_required_role(page_id)):
            self.open_page(PageId.IDENTIFY)
        elif self.stack.currentWidget() is None:
            self.open_page(page_id)

    def _get_current_page_id(self) -> PageId:
        checked_ids = (page_id for page_id, button in self.sidebar.buttons.items() if button.isChecked())
        return next(checked_ids, self._first_page_id)

    def _ask_about_clock(self) -> None:
        session = self.session
        if not session.engine.read_only:
            dialogs.request_confirmation(
                self,
                _("Is today {date}?").format(date=datetime.now().astimezone().date().isoformat()),
                describe_clock_jump(session.status.retention)
                + " "
                + _("If the date is wrong, cancel and correct the clock. Confirming it erases whoever has expired."),
                _("The date is right"),
                partial(session.submit_change, session.engine.confirm_clock, on_error=session.notice.emit),
            )

    def _on_lock_changed(self, locked: bool) -> None:
        self._hide_notice()
        self.menuBar().setVisible(not locked)
        for menu in self.menus.values():
            for action in menu.actions():
                action.setEnabled(not locked)
        (self.lock if locked else self._content.focusWidget() or self._content).setFocus()

    def _create_menus(self) -> dict[str, QMenu]:
        def bind_page_method(page_id: PageId, method: str) -> Callable[[], object]:
            return lambda: getattr(self.open_page(page_id), method)()

        file_entries: list[_MenuEntry] = [(_("Open or create a &gallery…"), "Ctrl+G", self.switch_requested.emit)]
        if self.session.engine.address:
            for title, open_dialog in maintenance.MAINTENANCE_ACTIONS.items():
                file_entries.append((_(title), "", partial(open_dialog, self, self.session)))
            file_entries.append((_("&Operators…"), "", partial(open_operators_dialog, self, self.session)))
            file_entries.append((_("Loc&k"), "Ctrl+Shift+L", self.lock.lock_screen))
        file_entries += [
            None,
            (_("Identify from &images…"), "Ctrl+O", bind_page_method(PageId.IDENTIFY, "choose_files")),
            (_("Identify from a &folder…"), "Ctrl+Shift+O", bind_page_method(PageId.IDENTIFY, "choose_directory")),
            (_("Open rank or score &lists…"), "Ctrl+L", bind_page_method(PageId.FUSION, "choose_lists")),
            (_("Export the &audit log…"), "", bind_page_method(PageId.AUDIT_LOG, "export_log")),
            None,
            (_("&Quit"), "Ctrl+Q", self.close),
        ]
        people_entries: list[_MenuEntry] = [
            (_("&Next person"), "Ctrl+N", bind_page_method(PageId.IDENTIFY, "reset_attempt")),
            (_("&Enroll someone"), "Ctrl+E", bind_page_method(PageId.ENROLL, "begin_enrollment")),
            (_("&Find a person"), "Ctrl+F", bind_page_method(PageId.PEOPLE, "find_person")),
            None,
            (_("&Import a folder of people…"), "", bind_page_method(PageId.PEOPLE, "choose_directory")),
            (_("Load a &roster…"), "", bind_page_method(PageId.ENROLL, "choose_roster")),
        ]
        view_entries: list[_MenuEntry] = [
            (_(spec.title), f"Ctrl+{number}", partial(self.open_page, page_id))
            for number, (page_id, spec) in enumerate(PAGES.items(), 1)
        ]
        view_entries += [None, (_("&Full screen"), "F11", self._toggle_full_screen)]
        help_entries: list[_MenuEntry] = [
            (_("&Keyboard shortcuts"), "F1", self._show_shortcuts),
            (_("&About biogui"), "", self._show_about),
        ]
        return {
            "file": self._add_menu(_("&File"), file_entries),
            "people": self._add_menu(_("&People"), people_entries),
            "view": self._add_menu(_("&View"), view_entries),
            "help": self._add_menu(_("&Help"), help_entries),
        }

    def _add_menu(self, title: str, entries: list[_MenuEntry]) -> QMenu:
        menu = self.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            else:
                text, shortcut, slot = entry
                action = menu.addAction(text)
                action.setShortcut(QKeySequence(shortcut))
                action.triggered.connect(lambda _checked=False, slot=slot: slot())
        return menu

    def _toggle_full_screen(self) -> None:
        if self.isFullScreen():
            self.showNormal()
        else:
            self.showFullScreen()

    def _show_shortcuts(self) -> None:
        lines = (line.partition(": ") for line in _(_SHORTCUT_HELP).splitlines())
        dialogs.show_table(self, _("Keyboard shortcuts"), ((keys, action) for keys, _colon, action in lines))

    def _show_about(self) -> None:
        text = _("Enrolls people who consent, and identifies them by fusing the rank lists of several traits.")
        dialogs.show_message(self, f"biogui {version('biogui')}", text)

    def _on_station_changed(self) -> None:
        if self.session.station.theme != self._theme:
            self._theme = self.session.station.theme
            theme.apply_theme(self._theme)

    def _show_notice(self, text: str) -> None:
        if self.lock.locked:
            return
        self.notice.setText(text)
        self.notice.adjustSize()
        center_x = self.sidebar.width() + self.stack.width() // 2
        self.notice.move(max(0, center_x - self.notice.width() // 2), self.height() - self.notice.height() - 28)
        self.notice.raise_()
        self.notice.show()
        self._notice_timer.start()

    def _hide_notice(self) -> None:
        self._notice_timer.stop()
        self.notice.clear()
        self.notice.hide()
