"""`appsetd diff --base-ref`, in real git repositories."""
import os
import shutil
import signal
import subprocess

import pytest

from harness import objects, paths, wait
from harness.clone import Clone
from harness.command import appsetd
from harness.git import generator

URL = "https://git.example/team/apps.git"


def by_folder(url=URL, revision="HEAD"):
    git = generator(url, directories=["apps/*"])
    git["git"]["revision"] = revision
    return objects.appset("web", git, template={"metadata": {"name": "{{.path.basename}}"}})


def listed(name, *rows):
    return objects.appset(name, objects.list_generator(*rows))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    return Clone(tmp_path / "clone")


def leftovers(tmp_path):
    return list(tmp_path.glob("tmp/appsetd-base-*"))


APPS = {"sets/web.json": by_folder(), "apps/kept/a": "", "apps/gone/a": ""}


def test_one_command_compares_the_sets_and_the_repository_that_they_read(clone, tmp_path):
    clone.start(APPS).commit({"apps/gone/a": None})
    clone.write({"apps/uncommitted/a": ""})
    state = [(clone.folder / ".git/index").read_bytes(), clone.git("worktree", "list")]

    for found in (clone.diff(), clone.diff("../sets/web.json", cwd=clone.folder / "apps"),
                  clone.diff(clone.folder / "sets", cwd=tmp_path)):
        assert (found.code, found.stderr) == (1, "")
        assert (found.names("create"), found.names("delete")) == (["uncommitted"], ["gone"])
    assert state == [(clone.folder / ".git/index").read_bytes(), clone.git("worktree", "list")]
    assert leftovers(tmp_path) == []


def test_what_the_base_branch_gained_since_is_not_shown_as_deleted(clone):
    clone.start(APPS).git("switch", "main")
    clone.commit({"apps/later/a": "", "sets/later.json": listed("later", "x")})
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    clone.git("switch", "change")
    assert clone.diff().code == 0


def test_the_last_set_and_its_folder_can_be_deleted_and_a_first_one_added(clone):
    clone.start({"sets/a.json": listed("a", "a"), "README": ""})
    shutil.rmtree(clone.folder / "sets")
    clone.write({"new/b.json": listed("b", "b")})
    found = clone.diff("sets")
    assert (found.code, found.sets["a"]["fate"]) == (1, "deleted")
    assert found.sets["a"]["file"] == "origin/main:sets/a.json"
    assert clone.diff("new").names("create") == ["b"]
    assert "typo: No such file" in clone.failure("origin/main", "typo")


def test_only_the_branch_of_the_base_is_read_from_the_two_trees(clone, tmp_path):
    remote = Clone(tmp_path / "remote").start({"apps/released/a": ""})
    remote.git("tag", "v1")
    url = remote.folder.as_uri()
    clone.start({**APPS, "sets/web.json": by_folder(url, "v1")})
    clone.git("remote", "set-url", "origin", url)
    clone.commit({"apps/gone/a": None})

    found = clone.diff()
    assert (found.code, found.summary["unchanged"]) == (0, 1)
    assert "is fetched at revision v1, which is not the branch" in found.stderr
    assert clone.diff("--repo", f"{url}=.", ".").names("delete") == ["gone"]


@pytest.mark.parametrize("ref", ["origin/main", "main", "HEAD~1", "HEAD"])
def test_a_generator_may_name_the_branch(clone, ref):
    clone.start({**APPS, "sets/web.json": by_folder(revision="main")})
    clone.commit({"README": ""})
    clone.write({"apps/gone/a": None})
    assert clone.diff(ref=ref).names("delete") == ["gone"]


def test_ignored_files_count_only_if_they_were_committed(clone):
    clone.start({**APPS, ".gitignore": "kept\nout\n"})
    clone.write({"out/rendered.json": listed("rendered", "x"), "apps/out/a": ""})
    found = clone.diff()
    assert (found.code, found.summary["unchanged"]) == (0, 2)


def test_sets_in_a_submodule_are_compared_too(clone, tmp_path):
    inner = Clone(tmp_path / "inner").start({"set.json": listed("inner", "a", "b")})
    clone.start({"README": ""}).git("submodule", "add", inner.folder, "lib")
    clone.commit({})
    Clone(clone.folder / "lib").commit({"set.json": listed("inner", "a")})
    assert clone.diff(ref="HEAD").names("delete") == ["b"]


def test_a_comment_warns_of_an_edit_to_the_settings_that_could_hide_a_deletion(clone):
    clone.start(APPS).commit({"apps/gone/a": None, ".appsetd.yaml": "policy: create-only"})
    done = appsetd("diff", "-o", "markdown", "--base-ref", "main", ".", cwd=clone.folder)
    assert "# warning: .appsetd.yaml has changed" in done.stdout
    assert "has changed" not in clone.diff(ref="HEAD").stderr


def test_it_works_inside_a_git_hook(clone):
    clone.start(APPS).write({"apps/gone/a": None})
    hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index"}
    assert clone.diff("sets", env=hook).names("delete") == ["gone"]


def test_a_shallow_clone_is_told_what_to_do_and_that_works(clone, tmp_path):
    clone.start(APPS).commit({"apps/gone/a": None})
    shallow = Clone(tmp_path / "shallow")
    shallow.git("clone", "--depth=1", clone.folder.as_uri(), ".")
    message = shallow.failure("origin/main", ".")
    assert "git fetch origin +main:refs/remotes/origin/main" in message and "shallow" in message

    shallow.git("fetch", "--depth=1", "origin", "+main:refs/remotes/origin/main")
    assert "shallow clone; run `git fetch --unshallow`" in shallow.failure("origin/main", ".")
    shallow.git("fetch", "--unshallow")
    assert shallow.diff("--repo", f"{URL}=.", ".").names("delete") == ["gone"]


def test_a_partial_clone_fetches_the_files_of_the_base(clone, tmp_path):
    clone.start({"set.json": listed("web", "a", "b")}).commit({"set.json": listed("web", "a")})
    clone.git("config", "uploadpack.allowFilter", "true")
    partial = Clone(tmp_path / "partial")
    partial.git("clone", "--filter=blob:none", clone.folder.as_uri(), ".")
    assert partial.diff().names("delete") == ["b"]


def test_a_sparse_checkout_is_not_taken_for_a_deletion(clone):
    clone.start({"a/set.json": listed("a", "a"), "b/set.json": listed("b", "b")})
    clone.git("sparse-checkout", "set", "a")
    assert "a sparse checkout lacks files, such as b/set.json" in clone.failure("origin/main", ".")
    assert clone.diff("a").code == 0


def test_mistakes_are_explained(clone, tmp_path):
    assert "not a git repository" in clone.failure("main", ".")
    clone.start({"README": ""})
    for arguments, message in [
            (["mian", "."], 'no commit "mian"'), (["--all", "."], 'no commit "--all"'),
            (["main"], "needs a file or folder"), (["main", "-"], "needs a file or folder"),
            (["main", ".", tmp_path], "is outside the repository"),
            (["main", "--base", ".", "."], "either"), (["main", "."], "--allow-empty")]:
        assert message in clone.failure(*arguments)
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_base_is_removed_even_if_the_command_is_killed(clone, tmp_path, number):
    clone.start(APPS)
    os.mkfifo(clone.folder / "blocks.yaml")  # The command waits for ever to read it.
    with subprocess.Popen([paths.appsetd(), "diff", "--base-ref", "main", "blocks.yaml"],
                          cwd=clone.folder, start_new_session=True) as process:
        try:
            wait.until(lambda: list(tmp_path.glob("tmp/*/sets/web.json")), "the base")
        finally:
            os.killpg(process.pid, number)
        assert process.wait(wait.TIMEOUT) == -number
    wait.until(lambda: not leftovers(tmp_path), "the base to be removed")


def test_a_changed_kustomization_is_named_only_if_it_builds_a_set(clone):
    clone.start({"base/set.json": listed("a", "a"), "plain/pod.yaml": "kind: Pod",
                 "base/kustomization.yaml": "resources: [set.json, ../prod]",
                 "prod/kustomization.yaml": "resources: [../base]",
                 "plain/kustomization.yaml": "resources: [pod.yaml]"})
    clone.write({"plain/kustomization.yaml": "resources: []"})
    assert clone.diff().stderr == ""
    clone.write({"prod/kustomization.yaml": "resources: []"})
    found = clone.diff()
    assert found.code == 1 and "prod/kustomization.yaml has changed" in found.stderr
    assert clone.diff("--exclude", "prod", ".").code == 0


TEMPLATE = "kind: ApplicationSet\nspec: {{ .Values.spec }}\n"
WITH_SKIPPED = {"sets/web.json": listed("web", "a"), "prod/web.json": listed("web", "a", "b"),
                "chart/Chart.yaml": "name: chart", "chart/values.yaml": "spec: one",
                "chart/templates/set.yaml": TEMPLATE}


@pytest.mark.parametrize("files, named", [
    ({"chart/templates/set.yaml": TEMPLATE + "# edited"}, "chart/templates/set.yaml"),
    ({"chart/templates/set.yaml": None}, "origin/main:./chart/templates/set.yaml"),
    ({"chart/values.yaml": "spec: two"}, "chart/templates/set.yaml"),
    ({"prod/web.json": listed("web", "a")}, "prod/web.json"),
], ids=["template", "deleted template", "values", "replaced set"])
def test_a_change_of_a_skipped_set_is_a_difference(clone, files, named):
    assert clone.start(WITH_SKIPPED).diff().code == 0
    clone.write(files)
    found = clone.diff()
    assert (found.code, found.summary["notShown"]) == (1, 1)
    assert f"{named} has changed, and what that does is not shown" in found.stderr


def test_a_set_that_moves_into_a_chart_does_not_look_deleted(clone):
    clone.start({**WITH_SKIPPED, "sets/db.json": listed("db", "db")})
    clone.write({"sets/db.json": None})
    assert clone.diff().names("delete") == ["db"]
    clone.write({"chart/templates/db.yaml": TEMPLATE + "# db"})
    found = clone.diff()
    assert (found.code, found.names("delete")) == (2, [])
    assert "may be in ./chart/templates/db.yaml" in found.stderr


@pytest.mark.parametrize("broken", ["kind: ApplicationSet\n\tspec: [",
                                    objects.appset("web", {"clustres": {}})])
def test_a_repair_of_the_base_is_no_error(clone, broken):
    assert clone.start({"web.yaml": broken}).diff().code == 2
    clone.write({"web.yaml": listed("web", "a")})
    found = clone.diff()
    assert (found.code, found.summary["notShown"], found.names("create")) == (1, 1, ["a"])
    assert "deletions are not shown" in found.stderr


def test_a_repo_flag_that_names_a_subfolder_of_that_repository_gets_a_warning(clone):
    clone.start(APPS)
    assert clone.diff("--repo", f"{URL}=.", ".").stderr == ""
    found = clone.diff("--repo", f"{URL}=.", ".", cwd=clone.folder / "sets")
    assert "is not the top of that repository's checkout" in found.stderr


def test_a_cluster_secret_that_was_not_read_does_not_look_deleted(clone):
    secret = objects.cluster_secret("eu", labels={"fleet": "yes"})
    clone.start({"eu.json": secret, "web.json": objects.appset(
        "web", {"clusters": {"selector": {"matchLabels": {"fleet": "yes"}}}})})
    clone.write({"eu.json": (clone.folder / "eu.json").read_text()[:-2]})
    found = clone.diff()
    assert (found.code, found.names("delete")) == (2, [])
