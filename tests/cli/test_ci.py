"""action.yml, the GitLab job and the pre-commit hook, each on a real repository."""
import functools
import hashlib
import http.server
import os
import platform
import re
import subprocess
import tarfile
import threading

import pytest
import yaml

from harness import objects, paths
from harness.clone import Clone
from harness.command import appsetd

ACTION = yaml.safe_load((paths.ROOT / "action.yml").read_text())
ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def web(*rows, **more):
    return {"my sets/web.json": objects.appset("web", objects.list_generator(*rows), **more)}


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "clone").start(web("a", "b"))


@pytest.fixture
def with_appsetd(tmp_path):
    """An environment that has it on the PATH."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/appsetd").symlink_to(paths.appsetd())
    return {**os.environ, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


# ---- GitHub ----

@pytest.fixture
def release(tmp_path):
    """Serves a tarball with the binary under test. Gives its folder and the server's URL."""
    version = appsetd("--version").stdout.split()[1]
    folder = tmp_path / f"site/team/appsetd/releases/download/v{version}"
    folder.mkdir(parents=True)
    name = f"appsetd-{version}-linux-{ARCH}"
    link = tarfile.TarInfo(f"{name}/bin/appsetd")
    link.type, link.linkname = tarfile.SYMTYPE, paths.appsetd()
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz") as tar:
        tar.addfile(link)
    digest = hashlib.sha256((folder / f"{name}.tar.gz").read_bytes()).hexdigest()
    (folder / "SHA256SUMS").write_text(f"{digest}  {name}.tar.gz\n{digest}  install.yaml\n")

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def run_action(clone, release, tmp_path):
    """Does the runner's part. Gives the last step that ran, and the outputs."""
    files = {name: tmp_path / name
             for name in ("GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}

    def run(fail_on="error"):
        context = {"github.action_repository": "team/appsetd", "inputs.paths": "my sets\n",
                   "inputs.base-ref": "origin/main", "inputs.fail-on": fail_on}
        for file in files.values():
            file.write_text("")
        for step in ACTION["runs"]["steps"]:
            env = {name: context[value.strip("${ }")] for name, value in step["env"].items()}
            path = os.pathsep.join([*files["GITHUB_PATH"].read_text().split(), os.environ["PATH"]])
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=clone.folder, text=True,
                capture_output=True,
                env={**files, **env, "PATH": path, "RUNNER_TEMP": tmp_path,
                     "GITHUB_ACTION_PATH": paths.ROOT, "GITHUB_SERVER_URL": release[1]})
            if done.returncode:
                break
        lines = files["GITHUB_OUTPUT"].read_text().splitlines()
        return done, dict(line.split("=", 1) for line in lines)

    return run


def commands_in(output):
    """The lines that the runner obeys."""
    obeyed = re.sub(r"^::stop-commands::(\w+)$.*?^::\1::$", "", output, flags=re.M | re.S)
    return [line for line in obeyed.splitlines() if line]


@pytest.mark.parametrize("files, changed, deletes, fails", [
    ({"README": ""}, "false", "false", ""),
    (web("a", "b", "c"), "true", "false", "change"),
    (web("a"), "true", "true", "deletion change"),
    (web("a", annotations={"appsetd/max-deletions": "0"}), "true", "true", "deletion change"),
    ({"my sets/web.json": None}, "true", "true", "deletion change"),
    ({**web("a"), ".appsetd.yaml": "policy: create-only"}, "true", "true", "deletion change"),
], ids=["nothing", "creation", "deletion", "held deletion", "the last set", "hidden deletion"])
def test_the_action_summarises_and_fails_as_asked(clone, run_action, tmp_path, files, changed,
                                                  deletes, fails):
    clone.commit(files)
    for fail_on in "error", "deletion", "change":
        done, outputs = run_action(fail_on)
        assert done.returncode == (fail_on in fails), done
    assert set(outputs) == set(ACTION["outputs"])
    assert (outputs["changed"], outputs["deletes"]) == (changed, deletes)
    summary = (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    with open(outputs["comment-file"]) as comment:
        assert summary.startswith("### Applications: ") and comment.read() == summary


def test_the_action_annotates_and_obeys_no_text_of_the_pull_request(clone, run_action):
    clone.commit(web("a", "##[error]forged"))
    done, _ = run_action()
    annotation, failure = commands_in(done.stdout + done.stderr)
    assert annotation.startswith("::error file=my sets/web.json,line=1,")
    assert (done.returncode, failure) == (1, "::error::appsetd lint found errors")


def test_the_action_installs_nothing_that_fails_its_checksum(run_action, release, tmp_path):
    [tarball] = release[0].glob("*.tar.gz")
    tarball.write_bytes(tarball.read_bytes() + b"\0")
    done, _ = run_action()
    assert done.returncode == 1 and "FAILED" in done.stdout
    assert (tmp_path / "GITHUB_PATH").read_text() == ""


# ---- GitLab and pre-commit ----

@pytest.mark.parametrize("rows, code, shown", [
    (["a"], 0, "! DELETE 1 Application"), (["a", "Bad"], 1, "[invalid-name]")])
def test_the_gitlab_job_fails_only_on_errors(clone, with_appsetd, tmp_path, rows, code, shown):
    [job] = yaml.safe_load((paths.ROOT / "examples/ci/gitlab.yml").read_text()).values()
    clone.commit(web(*rows))
    checkout = Clone(tmp_path / "job")
    checkout.git("clone", "--single-branch", clone.folder, ".")
    done = subprocess.run(["sh", "-ec", "\n".join(job["script"])], cwd=checkout.folder, text=True,
                          env={**with_appsetd, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"},
                          capture_output=True)
    assert done.returncode == code and shown in done.stdout, done


def test_the_pre_commit_hook_refuses_a_broken_set(clone, with_appsetd, tmp_path):
    hooks = Clone(tmp_path / "hooks").start(
        {".pre-commit-hooks.yaml": (paths.ROOT / ".pre-commit-hooks.yaml").read_text()})
    clone.commit({".pre-commit-config.yaml": {"repos": [{
        "repo": str(hooks.folder), "rev": hooks.git("rev-parse", "HEAD"),
        "hooks": [{"id": "appsetd-lint"}]}]}})
    for rows, code in (["a"], 0), (["Bad"], 1):
        clone.write(web(*rows))
        clone.git("add", ".")
        done = subprocess.run(["pre-commit", "run"], cwd=clone.folder, text=True,
                              env={**with_appsetd, "PRE_COMMIT_HOME": str(tmp_path / "home")},
                              capture_output=True)
        assert (done.returncode, "[invalid-name]" in done.stdout) == (code, bool(code)), done
        assert "Skipped" not in done.stdout
