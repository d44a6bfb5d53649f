"""The files of examples/ and the Applications that they are expected to give."""
from pathlib import Path

from harness import objects
from harness.paths import ROOT

FOLDER = ROOT / "examples"
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


def path(name: str) -> Path:
    return FOLDER / f"{name}.yaml"


def expected(name):
    return objects.load(FOLDER / "expected" / f"{name}.yaml")
