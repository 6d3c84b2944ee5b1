#!python
"""The `xmlgate` command of the wheel: finds the program that was installed with this file, and becomes it.

The program lies among Python's packages, beside the libraries that it loads. Where that is depends on how the wheel
was installed, so the search starts from this file. Another copy that Python can see may be of another version.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

PROGRAM = "xmlgate.scripts/xmlgate"


def package_folders() -> Iterator[Path]:
    # pipx links to this file from another folder.
    base = Path(__file__).resolve().parent.parent
    # A virtual environment, --user and --prefix. Debian has dist-packages, and Fedora has lib64.
    yield from base.glob(f"lib*/*{sys.version_info.major}.{sys.version_info.minor}*/*-packages")
    # --user on macOS, and --target.
    yield from (base / "lib/python/site-packages", base)
    # Any other layout works if Python can import from it.
    yield from map(Path, sys.path)


def main() -> None:
    for folder in package_folders():
        program = folder / PROGRAM
        if program.is_file():
            os.execv(program, [str(program), *sys.argv[1:]])
    print(f"error: {__file__} cannot find {PROGRAM} among Python's packages; install the wheel again", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
