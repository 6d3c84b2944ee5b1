"""Puts launcher.py into each wheel that is named, in place of the launcher that maturin wrote.

maturin's launcher looks only among the packages of the Python that runs it, so it fails after `pip install --user`,
`--target` or `--prefix`.
"""

import base64
import hashlib
import sys
from pathlib import Path
from zipfile import ZipFile

LAUNCHER = Path(__file__).with_name("launcher.py").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}"


def set_launcher(wheel: Path) -> None:
    rewritten = wheel.with_suffix(".part")
    with ZipFile(wheel) as old:
        launchers = [name for name in old.namelist() if name.endswith(".data/scripts/xmlgate")]
        if len(launchers) != 1 or "xmlgate.scripts/xmlgate" not in old.namelist():
            sys.exit(f"error: {wheel} does not have the launcher and the program where maturin used to put them")
        with ZipFile(rewritten, "w") as new:
            for entry in old.infolist():
                content = old.read(entry)
                if entry.filename == launchers[0]:
                    content = LAUNCHER
                elif entry.filename.endswith(".dist-info/RECORD"):
                    lines = [line for line in content.decode().splitlines() if line.split(",")[0] != launchers[0]]
                    content = "\n".join([record_line(launchers[0], LAUNCHER), *lines, ""]).encode()
                new.writestr(entry, content)
    rewritten.replace(wheel)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        set_launcher(Path(argument))
