"""The third-party notices of a frozen build, generated from its actual contents."""

import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
_LICENCE_NAMES = ("licen", "copying", "notice")


def list_dependencies(name: str = "biogui") -> list[str]:
    """Return the direct and transitive dependencies of `name` on this platform."""
    requirements = [Requirement(line) for line in metadata.requires(name) or []]
    direct = [
        requirement.name
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate({"extra": ""})
    ]
    names = {
        metadata.metadata(dependency)["Name"]
        for library in direct
        for dependency in (library, *list_dependencies(library))
    }
    return sorted(names, key=str.casefold)


def build_notices(names: list[str], binaries: list[str]) -> str:
    sections = [(ROOT / "resources/NOTICES.md").read_text("utf-8"), f"Python {sys.version.split()[0]}: PSF-2.0"]
    for name in names:
        library = metadata.distribution(name)
        fields = library.metadata
        classified = [
            line.rpartition(" :: ")[2] for line in fields.get_all("Classifier", []) if line.startswith("License")
        ]
        licence = fields.get("License-Expression") or ", ".join(classified) or fields.get("License", "")
        files = [
            file
            for file in library.files or []
            if file.name.lower().startswith(_LICENCE_NAMES) and file.suffix != ".pyc"
        ]
        texts = [Path(file.locate()).read_text("utf-8", "replace") for file in files]
        sections.append("\n\n".join([f"{name} {library.version}: {licence}", *texts]))
    return f"\n\n{'=' * 100}\n".join(sections + _list_system_notices(binaries))


def _list_system_notices(binaries: list[str]) -> list[str]:
    """Return the names of the system libraries among `binaries`, and the copyright files of Debian's."""
    system_files = sorted({Path(file) for file in binaries if Path(file).is_absolute() and "site-packages" not in file})
    sections = ["From the system that made this build:\n" + "\n".join(file.name for file in system_files)]
    if shutil.which("dpkg-query"):
        patterns = [f"*/{file.resolve().name}" for file in system_files]
        search_output = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in search_output.splitlines()}):
            if (copyright_path := Path("/usr/share/doc", package, "copyright")).exists():
                sections.append(f"{package}\n\n{copyright_path.read_text('utf-8', 'replace')}")
    return sections
