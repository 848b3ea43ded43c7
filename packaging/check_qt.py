"""Exit with the command that installs Qt's system libraries, if one of them is missing."""

import sys

from biogui.errors import BioguiError
from biogui.ui.desktop import use_offscreen_platform

try:
    use_offscreen_platform()
except BioguiError as error:
    sys.exit(str(error))
