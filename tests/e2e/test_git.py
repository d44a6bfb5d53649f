"""The git generator in the controller."""
import re
import socket
import threading

import pytest

from harness import argocd, git, objects, sandbox, wait
from harness.git import generator
from harness.repo_server import RepoServer
from harness.sets import REFRESH

EVERY_SECOND = {"requeueAfterSeconds": 1}


@pytest.fixture
def server(serve, tmp_path):
    return serve(git.HttpServer(tmp_path / "served"))


def appset(name, *generators, **options):
    template = {"metadata": {"name": name + "-{{ .path.basename }}"}, **options.pop("template", {})}
    return objects.appset(name, *generators, template=template, **options)


def test_a_new_set_finds_a_branch_that_was_pushed_after_another_set_read_the_refs(
        ns, controller, server):
    repo = server.repository({"apps/web/f": ""})
    ns.create(appset("first", generator(repo, ["apps/*"])))
    ns.wait_for_apps("first-web")
    repo.commit({"apps/db/f": ""}, "refs/heads/new")
    ns.create(appset("second", generator(repo, ["apps/db"], revision="new")))
    ns.wait_for_apps("first-web", "second-db")


def test_a_push_changes_applications_and_a_dead_remote_deletes_none(ns, controller, server):
    repo = server.repository({"apps/web/f": "", "apps/db/f": ""})
    ns.create(appset("set", generator(repo, ["apps/*"], **EVERY_SECOND)))
    ns.wait_for_apps("set-db", "set-web")

    server.intercept = lambda request: (503, {}, b"")
    ns.wait_for_condition("set", "ErrorOccurred", "True", "503")
    assert {write.verb for write in controller.writes("applications")} == {"create"}

    repo.commit({"apps/db/f": None, "apps/cache/f": ""})
    server.intercept = lambda request: None
    wait.until(lambda: "delete" in {w.verb for w in controller.writes("applications")}, "a delete")
    ns.finish_deletions()
    ns.wait_for_apps("set-cache", "set-web")


def test_many_sets_cost_one_ref_lookup(ns, controller, server):
    repo = server.repository({"web/c.yaml": ""})
    repo.git("tag", "v1.0.0")
    revisions = ["HEAD", "main", "v1.0.0", "1.x"] * 3
    for i, revision in enumerate(revisions):
        ns.create(appset(f"set{i}", generator(repo, files=["*.yaml"], revision=revision)))
    ns.wait_for_apps(*(f"set{i}-web" for i in range(len(revisions))))

    # One to list the refs, one to fetch the commit, and one to fetch the file.
    assert len(server.lookups()) == 3


def test_a_poll_of_an_unchanged_remote_fetches_nothing(ns, controller, server):
    repo = server.repository({"web/c.yaml": ""})
    for i in range(5):
        ns.create(appset(f"set{i}", generator(repo, files=["*.yaml"], **EVERY_SECOND)))
    ns.wait_for_apps(*(f"set{i}-web" for i in range(5)))
    server.requests.clear()
    offline = controller.metric("appsetd_git_commands_total", online="false")

    wait.until(lambda: len(server.requests) >= 3, "three polls")
    first, _, third = server.requests[:3]
    assert third.arrived - first.arrived > 1
    assert not server.fetches()
    assert controller.metric("appsetd_git_commands_total", online="false") == offline


def test_the_controller_uses_secrets_and_nothing_of_its_own_machine(ns, start_controller, server):
    repo = server.repository({"web/f": ""})
    server.authorization = git.basic("me", "s3cr3t")
    controller = start_controller("--loglevel=debug", env={
        "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: {server.authorization}"})
    (controller.folder / ".gitconfig").write_text(
        f"[http]\nextraHeader = Authorization: {server.authorization}\n")
    ns.create(appset("set", generator(repo, ["*"])))
    ns.create(appset("path", generator(str(repo.path), ["*"])))
    ns.create(appset("file", generator(f"file://{repo.path}", ["*"])))

    ns.wait_for_condition("set", "ErrorOccurred", "True", "the server wants credentials")
    for name in "path", "file":
        ns.wait_for_condition(name, "ErrorOccurred", "True", "expected an https, http or ssh URL")
    ns.create(git.repository_secret(repo.url, username="me", password="s3cr3t"))
    ns.wait_for_apps("set-web")
    assert "s3cr3t" not in controller.log() and server.authorization not in controller.log()


def test_signatures_are_checked_again_when_keys_change(ns, start_controller, server, tmp_path):
    repo = server.repository({})
    with git.Signer() as signer:
        repo.signed_commit({"web/f": ""}, signer)
    key = tmp_path / "gpg/source" / signer.id
    key.parent.mkdir(parents=True)
    key.write_text(signer.public_key)
    start_controller(env={"ARGOCD_APP_CONF_PATH": str(tmp_path)})
    ns.create(appset("set", generator(repo, ["*"], **EVERY_SECOND),
                     template={"spec": {"project": "signed"}}))
    ns.wait_for_condition("set", "ErrorOccurred", "True", 'AppProject "signed": not found')

    ns.create(objects.project("signed", signatureKeys=[{"keyID": signer.id}]))
    ns.wait_for_apps("set-web")
    key.write_text("")
    ns.wait_for_condition("set", "ErrorOccurred", "True", "argocd-gpg-keys-cm lacks")
    ns.wait_for_apps("set-web")


def test_a_server_that_hangs_delays_neither_other_sets_nor_the_exit(ns, controller, server):
    repo = server.repository({"web/f": ""})
    with socket.create_server(("127.0.0.1", 0), backlog=64) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        ns.create(appset("stuck", *(generator(f"{url}/{i}.git", ["*"]) for i in range(20))))
        wait.until_equal(lambda: controller.metric("appsetd_git_commands_total", online="true"), 8)

        ns.create(appset("set", generator(repo, ["*"])))
        ns.wait_for_apps("set-web")
        controller.stop()


def test_hanging_repositories_leave_room_on_their_server_and_end_with_their_spec(
        ns, controller, server):
    repo, released = server.repository({"web/f": ""}), threading.Event()
    server.intercept = lambda request: "/hang" in request.path and released.wait() and None
    try:
        ns.create(appset("stuck", *(generator(f"{server.url}/hang{i}.git", ["*"])
                                    for i in range(24))))
        wait.until_equal(lambda: len(server.requests), 8)

        ns.create(appset("set", generator(repo, ["*"])))
        ns.wait_for_apps("set-web")
        assert sum("/hang" in request.path for request in server.requests) == 8
        assert len(sandbox.children(controller.process.pid)) == 8

        ns.patch("ApplicationSet", "stuck", {"spec": {"generators": [generator(repo, ["*"])]}})
        ns.wait_for_apps("set-web", "stuck-web")
        wait.until_equal(lambda: sandbox.children(controller.process.pid), [])
    finally:
        released.set()


def test_through_the_repo_server_a_push_is_seen_at_the_next_poll(ns, start_controller, server,
                                                                 serve, tmp_path):
    repo = server.repository({"web/f": ""})
    repo_server = serve(RepoServer(tmp_path / "repo-server", argocd.program(), tls=True))
    controller = start_controller("--git-source=repo-server", *repo_server.flags)
    ns.create(appset("set", generator(repo, ["*"], **EVERY_SECOND)))
    ns.wait_for_apps("set-web")

    repo.commit({"db/f": ""})
    ns.wait_for_apps("set-db", "set-web")
    repo_server.stop()
    ns.wait_for_condition("set", "ErrorOccurred", "True", "the repo-server at 127.0.0.1")
    assert {write.verb for write in controller.writes("applications")} == {"create"}
    assert not controller.metric("appsetd_git_commands_total")


def passes_that_generated(controller):
    """Of a controller with that one set. Both counts come from one scrape."""
    text = controller.http("metrics", "/metrics")[1]
    passes, unchanged = (float(re.search(rf"^{metric}\S* (\S+)$", text, re.MULTILINE)[1])
                         for metric in ("argocd_appset_reconcile_count",
                                        "appsetd_unchanged_passes_total"))
    return passes - unchanged


def wait_for_unchanged_passes(controller, count):
    before = controller.metric("appsetd_unchanged_passes_total")
    wait.until(lambda: controller.metric("appsetd_unchanged_passes_total") >= before + count)


def test_a_commit_to_an_unrelated_file_runs_no_generator(ns, controller, server):
    repo = server.repository({"web/c.yaml": "revision: one", "README.md": "1"})
    ns.create(objects.cluster_secret("a", labels={"env": "prod"}))
    ns.create(objects.appset("set", {"matrix": {"generators": [
        {"clusters": {"selector": {"matchLabels": {"env": "prod"}}}},
        generator(repo, files=["*/c.yaml"], **EVERY_SECOND)]}},
        template={"metadata": {"name": "{{ .name }}-{{ .revision }}"}}))
    ns.wait_for_apps("a-one")
    wait_for_unchanged_passes(controller, 1)
    generated, fetches = passes_that_generated(controller), len(server.fetches())

    repo.commit({"README.md": "2"})
    wait.until(lambda: len(server.fetches()) > fetches, "the commit")
    wait_for_unchanged_passes(controller, 2)
    assert passes_that_generated(controller) == generated

    # The passes that ran no generator still follow the clusters and the files.
    ns.create(objects.cluster_secret("b", labels={"env": "prod"}))
    ns.wait_for_apps("a-one", "b-one")
    wait_for_unchanged_passes(controller, 1)
    repo.commit({"web/c.yaml": "revision: two"})
    wait.until(lambda: {"a-two", "b-two"} <= ns.apps().keys())


def test_a_repository_that_a_changed_file_no_longer_names_is_not_asked(ns, controller, server):
    old, new = (server.repository({f"{name}/f": ""}, f"{name}.git") for name in ("old", "new"))
    index = server.repository({"c.yaml": f"url: {old.url}"}, "index.git")
    ns.create(appset("set", {"matrix": {"generators": [
        generator(index, files=["c.yaml"], pathParamPrefix="index"),
        generator("{{ .url }}", ["*"])]}}))
    ns.wait_for_apps("set-old")

    index.commit({"c.yaml": f"url: {new.url}"})
    server.requests.clear()
    ns.patch("ApplicationSet", "set", {"metadata": {"annotations": {REFRESH: "true"}}})
    wait.until(lambda: "set-new" in ns.apps())
    assert not any("old.git" in request.path for request in server.requests)


def test_values_that_read_the_clock_are_rendered_at_each_poll(ns, controller, server):
    repo = server.repository({"web/f": ""})
    ns.create(objects.appset(
        "set", generator(repo, ["*"], values={"at": "{{ now | unixEpoch }}"}, **EVERY_SECOND),
        template={"metadata": {"name": "web", "labels": {"at": "{{ .values.at }}"}}}))
    ns.wait_for_apps("web")

    first = ns.apps()["web"]["metadata"]["labels"]
    wait.until(lambda: ns.apps()["web"]["metadata"]["labels"] != first)


def test_the_read_that_ends_a_grace_period_resolves_the_ref_anew(ns, start_controller, server):
    repo = server.repository({"web/f": "", "db/f": ""})
    controller = start_controller("--deletion-grace-period=3s")
    ns.create(appset("set", generator(repo, ["*"])))
    ns.wait_for_apps("set-db", "set-web")

    repo.commit({"db/f": None})
    ns.patch("ApplicationSet", "set", {"metadata": {"annotations": {REFRESH: "true"}}})
    ns.wait_for_condition("set", "DeletionsPending", "True")
    repo.commit({"db/f": "", "cache/f": ""})  # No poll is due for three minutes.
    ns.wait_for_apps("set-cache", "set-db", "set-web")
    assert {write.verb for write in controller.writes("applications")} == {"create"}
