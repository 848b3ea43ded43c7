"""The dialog that asks for the URL of a gallery on a PostgreSQL server."""

from PySide6.QtWidgets import QLineEdit, QWidget

from biogui.addresses import GalleryAddress, ServerUrl, parse_address
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.ui import dialogs

_EXAMPLE_URL = "postgresql://biogui@server/staff"


class ServerDialog(dialogs.Dialog):
    """Once accepted, `address` holds the URL with its password."""

    def __init__(self, parent: QWidget, address: GalleryAddress) -> None:
        text = _("Several stations can share a gallery on a PostgreSQL server. The password is not stored.")
        super().__init__(parent, _("Use a server"), text, _("Connect"))
        self.address = address
        self.url = QLineEdit(str(address) if isinstance(address, ServerUrl) else "", placeholderText=_EXAMPLE_URL)
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.add_field(self.url, _("Address"))
        self.add_field(self.password, _("The database's password, if it needs one"))
        self.setTabOrder(self.url, self.password)

    def submit_form(self) -> None:
        try:
            address = parse_address(self.url.text())
        except BioguiError as error:
            self.show_error(str(error))
            return
        if isinstance(address, ServerUrl):
            self.address = address.add_password(self.password.text()) if self.password.text() else address
            self.accept()
        else:
            self.show_error(_("Type an address such as {example}.").format(example=_EXAMPLE_URL))
