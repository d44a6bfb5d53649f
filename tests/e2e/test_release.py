"""What users get builds, installs and runs outside the checkout. Both take the last commit."""
import subprocess

import pytest
import yaml

from harness import objects
from harness.paths import ROOT

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def from_clone(folder):
    run("git", "clone", ROOT.as_uri(), folder / "clone")
    return folder / "clone"


def from_tarball(folder):
    run("meson", "setup", folder / "dist", from_clone(folder))
    run("meson", "dist", "-C", folder / "dist", "--no-tests")
    [tarball] = folder.glob("dist/meson-dist/*.tar.xz")
    run("tar", "-xf", tarball, "-C", folder)
    return folder / tarball.name.removesuffix(".tar.xz")


@pytest.mark.parametrize("get_source", [from_clone, from_tarball])
def test_builds_installs_and_runs(get_source, tmp_path, ns, start_controller, monkeypatch):
    source, installed = get_source(tmp_path), tmp_path / "prefix/bin/appsetd"
    run("meson", "setup", "build", f"--prefix={tmp_path / 'prefix'}", cwd=source)
    run("meson", "compile", "-C", "build", cwd=source)
    run("meson", "install", "-C", "build", cwd=source)

    elf = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", installed)
    for mark in ("Flags: NOW PIE", "GNU_RELRO", "__stack_chk_fail", "printf_chk"):
        assert mark in elf

    appset = objects.appset("s", objects.list_generator("a", "b"))
    names = run(installed, "render", "-o", "name", "-", input=yaml.safe_dump(appset))
    assert [name.split("/")[-1] for name in names.split()] == ["a", "b"]

    monkeypatch.setenv("APPSETD", str(installed))
    start_controller()
    ns.create(appset)
    ns.wait_for_apps("a", "b")
