"""Where the project, the public data and the programs under test are."""
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
MANIFESTS = ROOT / "manifests"


def appsetd() -> str:
    return os.path.abspath(os.environ.get("APPSETD") or ROOT / "build-san" / "appsetd")


def program(name: str) -> str:
    """A Kubernetes program, from $KUBEBUILDER_ASSETS, PATH or where `./dev setup` put it."""
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ["PATH"], ROOT / ".cache/kube/bin"]
    found = shutil.which(name, path=os.pathsep.join(str(f) for f in folders if f))
    if not found:
        raise FileNotFoundError(f"{name} is not installed: run ./dev setup")
    return found
