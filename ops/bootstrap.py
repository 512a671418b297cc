"""Set Devplane up in .venv, then run it or its tests.

python3 ops/bootstrap.py demo     any devplane command
python3 ops/bootstrap.py test     the tests; further arguments go to pytest
python3 ops/bootstrap.py lint     ruff, mypy and import-linter
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PACKAGES = ("actors", "broker", "hookclient", "ops", "schemas")
OLDEST_PYTHON = (3, 11)


def tool(name: str) -> str:
    return str(VENV / "bin" / name)


def install(development: bool) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / "devplane-installed"
    done = stamp.read_text() if stamp.exists() and Path(tool("python")).exists() else ""
    if done == wanted + " dev" or (done == wanted and not development):
        return
    print(f"Installing Devplane into {VENV} (about a minute, once)…", file=sys.stderr)
    if not Path(tool("pip")).exists() and subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit(
            "Python could not make a virtual environment. On Debian or Ubuntu, install "
            "python3-venv."
        )
    target = f"{ROOT}[dev]" if development else str(ROOT)
    pip = [tool("python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", target], stdout=sys.stderr):
        sys.exit("pip could not install Devplane's dependencies. Its message is above.")
    # A sealed test cannot write bytecode, and would compile all of this for each command.
    subprocess.call([tool("python"), "-m", "compileall", "-q", *PACKAGES], cwd=ROOT)
    stamp.write_text(wanted + (" dev" if development else ""))


def lint() -> int:
    # mypy does not follow setuptools' mapping of folders to packages, so links spell it out.
    links = ROOT / ".typecheck/devplane"
    links.mkdir(parents=True, exist_ok=True)
    for name in PACKAGES:
        if not (links / name).is_symlink():
            (links / name).symlink_to(f"../../{name}")
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    environment = {**os.environ, "PYTHONPATH": str(links.parent)}
    codes = [
        subprocess.call([tool(name), *rest], cwd=ROOT, env=environment) for name, *rest in checks
    ]
    return int(any(codes))


def main(arguments: "list[str]") -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Devplane needs Python 3.11 or newer. Run this script with one.")
    if not arguments:
        sys.exit(__doc__)
    if not shutil.which("git"):
        sys.exit("Devplane needs git. Install it, then run this again.")
    install(development=arguments[0] in ("test", "lint"))
    if arguments[0] == "lint":
        return lint()
    if arguments[0] == "test":
        os.chdir(ROOT)
        workers = 2 * (os.cpu_count() or 1)  # many tests wait for a process or a timer
        spread = [f"--numprocesses={workers}", "--dist=worksteal"]
        os.execv(tool("pytest"), [tool("pytest"), *spread, *arguments[1:]])
    if not shutil.which("devplane"):
        print(f"To run it as `devplane` in this shell: . {VENV}/bin/activate\n", file=sys.stderr)
    os.execv(tool("devplane"), [tool("devplane"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
