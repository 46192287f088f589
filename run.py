"""Set fewfit up in .venv beside this file, then run it.

python run.py demo     any fewfit command, with its options
python run.py test     the tests, with any pytest options
python run.py quick    those that need no other program and are not marked as slow
python run.py lowest   all the tests, on the lowest versions that are allowed
python run.py lint     ruff, mypy, the declared packages and the layers
"""

# An older Python must be able to read this file as far as the message that says so.
from __future__ import annotations

import hashlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

OLDEST = (3, 11)
ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
DEVELOPING = HOME / "developing"
PARALLEL = ("--numprocesses=2", "--dist=worksteal")


def run(name: str, *arguments: str, cwd: Path | None = None) -> None:
    program = [PYTHON.with_name(name)] if "-" in name else [PYTHON, "-m", name]  # no module has a hyphen
    # Ctrl-C reaches the program too, which needs time to stop.
    usual = signal.signal(signal.SIGINT, lambda number, frame: None)
    status = subprocess.call([*program, *arguments], cwd=cwd)
    signal.signal(signal.SIGINT, usual)
    if status:
        sys.exit(status if status > 0 else 128 - status)


def made_by() -> tuple[int, ...]:
    """The version of Python that .venv holds packages for."""
    settings = HOME / "pyvenv.cfg"
    found = settings.exists() and re.search(rb"version\w* *= *(\d+)\.(\d+)", settings.read_bytes())
    return tuple(map(int, found.groups())) if found else ()


def starts() -> bool:
    """False once the Python behind .venv has been removed, moved, or replaced by another version."""
    check = f"import sys; sys.exit(sys.version_info[:2] != {made_by()})"
    try:
        return not subprocess.run([PYTHON, "-S", "-c", check], capture_output=True, check=False).returncode
    except OSError:
        return False


def test_lowest(*options: str) -> None:
    """In an environment of its own, with the lowest version of each package that fewfit allows."""
    with tempfile.TemporaryDirectory() as folder:
        python = str(Path(folder, PYTHON.relative_to(HOME)))
        run("uv", "venv", "--quiet", "--python", sys.executable, folder)
        lowest = ["--python", python, "--resolution", "lowest-direct", "--only-binary", ":all:"]
        run("uv", "pip", "install", "--quiet", *lowest, "--requirements", "pyproject.toml", cwd=ROOT)
        pins = Path(folder, "lowest.txt")
        pins.write_bytes(subprocess.check_output([PYTHON, "-m", "uv", "pip", "freeze", "--python", python]))
        tools = ["--constraints", str(pins), "--editable", ".[test]", "onnxruntime==1.19.*"]
        run("uv", "pip", "install", "--quiet", "--python", python, *tools, cwd=ROOT)
        sys.exit(subprocess.call([python, "-m", "pytest", *PARALLEL, *options], cwd=ROOT))


def install(dev: bool) -> None:
    """Once, and again whenever what was installed has changed.

    Users get a copy. A link to the source is a .pth file, which Python misreads if the path is not ASCII, and
    skips if iCloud has hidden it.
    """
    linked = dev and str(ROOT).isascii()
    sources = (
        [] if linked else sorted(path for path in ROOT.glob("src/**/*.*") if "__pycache__" not in path.parts)
    )
    content = b"".join(path.read_bytes() for path in (ROOT / "pyproject.toml", *sources) if path.is_file())
    stamp, wanted = HOME / "installed.txt", f"{dev} {hashlib.sha256(content).hexdigest()}"
    is_broken = HOME.exists() and not starts()
    if is_broken or not stamp.exists() or stamp.read_text() != wanted:
        print("Installing fewfit into .venv. This takes a minute or two, once.", file=sys.stderr)
        for link in [
            *HOME.glob("lib/*/site-packages/*fewfit*.pth"),
            *HOME.glob("Lib/site-packages/*fewfit*.pth"),
        ]:
            link.unlink()
        stamp.unlink(missing_ok=True)
        venv.create(
            HOME,
            clear=is_broken or made_by() != sys.version_info[:2],
            with_pip=True,
            symlinks=os.name != "nt",
        )
        what = [*["--editable"] * linked, ".[dev]" if dev else "."]
        run("pip", "install", "--quiet", "--prefer-binary", *what, cwd=ROOT)
        stamp.write_text(wanted)
    if dev:
        DEVELOPING.touch()
        os.environ["PYTHONPATH"] = str(ROOT / "src")


def main(command: str = "--help", *options: str) -> None:
    if sys.version_info < OLDEST:
        needed, found = (".".join(map(str, version[:2])) for version in (OLDEST, sys.version_info))
        sys.exit(
            f"fewfit needs Python {needed} or newer, and this is {found}. Get it at https://www.python.org"
        )
    install(command in ("test", "quick", "lowest", "lint") or DEVELOPING.exists())
    if command == "test":
        run("pytest", *PARALLEL, *options, cwd=ROOT)
    elif command == "quick":
        os.environ.update(PATH=str(PYTHON.parent), CI="")  # a test skips if it cannot find its program
        run("pytest", *PARALLEL, "-m", "not slow", "-rfE", *options, cwd=ROOT)
    elif command == "lowest":
        test_lowest(*options)
    elif command == "lint":
        run("ruff", "check", cwd=ROOT)
        run("ruff", "format", "--check", cwd=ROOT)
        run("mypy", cwd=ROOT)
        run("deptry", "src", cwd=ROOT)
        run("lint-imports", cwd=ROOT)
    else:
        run("fewfit", command, *options)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
