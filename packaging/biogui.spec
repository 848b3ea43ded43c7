# A build that runs with no Python installed: pyinstaller packaging/biogui.spec
# Only the Linux build has been run. What is here for Windows and macOS is untested.
import runpy
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImageReader
from PySide6.QtCore import QSize

HERE, WORK = Path(SPECPATH), Path(workpath)
ROOT = HERE.parent
notices = runpy.run_path(str(HERE / "notices.py"))
binaries = runpy.run_path(str(HERE / "binaries.py"))
libraries = notices["list_dependencies"]()

icon = QImageReader(str(ROOT / "resources/icon.svg"))
icon.setScaledSize(QSize(512, 512))
icon.read().save(str(WORK / "biogui.png"))

resources = [
    (file, Path("biogui") / file.parent.relative_to(ROOT))
    for file in (ROOT / "resources").rglob("*")
    if file.is_file()
]
metadata = [entry for library in ("biogui", *libraries) for entry in copy_metadata(library)]
analysis = Analysis(
    [str(ROOT / "biogui/__main__.py")],
    pathex=[str(ROOT)],
    datas=resources + metadata + collect_data_files("anyascii"),
    hiddenimports=[
        *collect_submodules("biogui"),  # The registries import traits, matchers and pages by name.
        "anyascii._data",
        *(["AVFoundation"] if sys.platform == "darwin" else []),
    ],
    excludes=["tkinter", "readline", "pytest", "pillow_heif", "hypothesis", "mypy", "pandas", "setuptools"],
    module_collection_mode={"biogui": "py"},  # numba caches only what has a source file.
)
analysis.binaries = [
    (destination, binaries["resolve_library"](destination, source) if kind == "BINARY" else source, kind)
    for destination, source, kind in analysis.binaries
]
binaries["reject_gpl_encoders"](source for _, source, kind in analysis.binaries if kind != "SYMLINK")
executable = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="biogui",
    console=sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
    icon=None if sys.platform == "linux" else str(WORK / "biogui.png"),
    entitlements_file=str(HERE / "entitlements.plist"),
)
(WORK / "NOTICES.txt").write_text(notices["build_notices"](libraries, [source for _, source, _ in analysis.binaries]), "utf-8")
collection = COLLECT(executable, analysis.binaries, analysis.datas, name="biogui")
for extra in (WORK / "NOTICES.txt", WORK / "biogui.png", HERE / "biogui.desktop", HERE / "biogui-kiosk.service"):
    (Path(DISTPATH) / "biogui" / extra.name).write_bytes(extra.read_bytes())

if sys.platform == "darwin":
    BUNDLE(
        collection,
        name="biogui.app",
        icon=str(WORK / "biogui.png"),
        version=version("biogui"),
        info_plist={
            "NSCameraUsageDescription": "biogui uses the camera to enroll and identify people who consent.",
            "NSHighResolutionCapable": True,
        },
    )
