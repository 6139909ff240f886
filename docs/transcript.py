"""Run the commands of tutorial.md on a copy of its files, and put what they print below them.

python docs/transcript.py
"""

import io
import re
import shlex
import shutil
import subprocess
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from geea_pyg.cli import main

PAGE = Path(__file__).resolve().with_name("tutorial.md")


def _output(command: str) -> str:
    if not command.startswith("geea "):
        return subprocess.run(command, shell=True, check=True, capture_output=True, encoding="utf-8").stdout
    with redirect_stdout(io.StringIO()) as printed:
        if main(shlex.split(command)[1:]):
            raise RuntimeError(f"{command} failed")
    return printed.getvalue()


def _replay(block: re.Match[str]) -> str:
    commands = re.findall(r"^\$ (.*)", block[0], re.MULTILINE)
    return "```console\n" + "".join(f"$ {command}\n{_output(command)}" for command in commands) + "```"


def replayed() -> str:
    """The page as it should be."""
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(PAGE.parents[1] / "examples" / "tutorial", folder, dirs_exist_ok=True)
        return re.sub(r"```console\n.*?```", _replay, PAGE.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(replayed(), "utf-8")
