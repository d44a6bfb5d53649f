""".appsetd.yaml"""
import json
import re

import pytest

from harness import objects
from harness.command import appsetd
from harness.diff import diff

CONFIG = "# As in the cluster.\npolicy: create-only\nmax-applications: 9\nexclude: [broken.yaml]\n"


@pytest.fixture
def repository(tmp_path):
    """old/ gives a and b, and new/ only a."""
    (tmp_path / ".git").mkdir()
    for side, rows in ("old", "ab"), ("new", "a"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "set.json").write_text(
            json.dumps(objects.appset("web", objects.list_generator(*rows))))
    return tmp_path


def configured(repository, text, *command):
    (repository / ".appsetd.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return appsetd(*command or ["render", "new"], cwd=repository)


@pytest.mark.parametrize("saved", [
    CONFIG.encode(), CONFIG.replace("\n", "\r\n").encode("utf-8-sig"), CONFIG.encode("utf-16"),
    f"---\n{CONFIG}---\n".encode()], ids=["plain", "BOM and CRLF", "UTF-16", "empty documents"])
def test_it_gives_flags_from_any_folder_and_says_so(repository, saved):
    (repository / "new/broken.yaml").write_text("kind: ApplicationSet\n[")
    assert configured(repository, saved, "lint", "new").returncode == 0
    found = diff("--base", "../old", ".", cwd=repository / "new")
    assert (found.code, found.names("delete", "withheld")) == (0, ["b"])
    assert found.stderr == (
        f"appsetd: note: from {repository}/.appsetd.yaml: --exclude --policy --max-applications\n")


def test_a_flag_or_its_variable_beats_it(repository):
    configured(repository, CONFIG)
    sides = ["--base", repository / "old", repository / "new"]
    assert diff(*sides, "--policy=sync").names("delete") == ["b"]
    assert diff(*sides, env={"ARGOCD_APPLICATIONSET_CONTROLLER_POLICY": "sync"}).code == 1


def test_one_outside_the_repository_is_not_read(repository):
    (repository / "new/.git").mkdir()
    assert configured(repository, "[").returncode == 0


@pytest.mark.parametrize("text, message", [
    ("polcy: sync", 'polcy: unknown flag; did you mean "policy"?'),
    ("max-applications: many", "max-applications: expected a whole number"),
    ("namespace: [a]", "namespace: expected NAME, found"),
    ("exclude:", "exclude: expected GLOB, found"),
    ("- --policy=sync", "expected one mapping"), ("a: [", "line "),
])
def test_a_mistake_is_an_error(repository, text, message):
    done = configured(repository, text)
    assert done.returncode == 2 and f".appsetd.yaml: {message}" in done.stderr


def test_a_no_break_space_is_named_as_the_cause(repository):
    assert "no-break space" in configured(repository, "policy:\u00a0sync\nexclude: a").stderr


def test_one_with_the_other_suffix_gets_a_warning(repository):
    (repository / ".appsetd.yml").write_text(CONFIG)
    done = appsetd("render", "new", cwd=repository)
    assert done.returncode == 0
    assert ".appsetd.yml: warning: is not read; name it .appsetd.yaml" in done.stderr


def test_a_link_is_refused(repository):
    (repository / "private").write_text("hunter2: x")
    (repository / ".appsetd.yaml").symlink_to("private")
    done = appsetd("render", "new", cwd=repository)
    assert done.returncode == 2 and "hunter2" not in done.stderr


@pytest.mark.parametrize("flag", [
    "allowed-env", "allowed-scm-providers", "enable-scm-providers", "token-ref-strict-mode", "repo",
    "scm-proxy-url", "scm-root-ca-path", "git-cache-dir", "live", "kubeconfig", "server", "base"])
def test_it_grants_no_credential_host_file_or_variable(repository, flag):
    done = configured(repository, f"{flag}: 'true'")
    assert done.returncode == 2
    assert re.search(f"a pull request can edit the file; pass --{flag}$", done.stderr)
