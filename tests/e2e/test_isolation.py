"""One set's work does not keep another set waiting. How long it does take is the benchmark's."""
import os
import signal
import threading
import time
from pathlib import Path

from harness import git, wait
from harness.objects import appset, list_generator
from harness.relay import SILENCE, Relay
from harness.slow_sets import endless_jq_set, slow_set, with_path

NEW_PATH = {"spec": {"source": {"path": "new"}}}


def path_of(ns, name):
    return ns.get("Application", name)["spec"]["source"]["path"]


def edit_small_set(ns):
    ns.patch("ApplicationSet", "small", {"spec": {"template": NEW_PATH}})
    wait.until_equal(lambda: path_of(ns, "small"), "new")


def children_of(controller):
    lists = Path(f"/proc/{controller.process.pid}").glob("task/*/children")
    return [int(pid) for children in lists for pid in children.read_text().split()]


def create_small_set(ns, **spec):
    ns.create(appset("small", list_generator("small"), **spec))
    ns.wait_for_apps("small")


def test_sets_whose_jq_never_ends_are_passed_by_another_with_jq(ns, controller):
    names = [f"endless-{n}" for n in range(16)]
    create_small_set(ns, ignoreApplicationDifferences=[{"jqPathExpressions": [".spec.info"]}])
    for name in names:
        ns.create(endless_jq_set(name))
    ns.wait_for_apps("small", *names)
    for name in names:
        ns.patch("Application", name, {"spec": {"source": {"path": "edited"}}})

    edit_small_set(ns)
    assert controller.log().count("passed the limit of 1 s") < len(names) / 2


def test_an_edit_waits_for_no_endless_jq_to_meet_its_limit(ns, controller):
    names = ["endless-1", "endless-2"]
    create_small_set(ns, ignoreApplicationDifferences=[{"jsonPointers": ["/spec/info"]}])
    for name in names:
        ns.create(endless_jq_set(name))
    ns.wait_for_apps("small", *names)
    for name in names:
        ns.patch("Application", name, {"spec": {"source": {"path": "edited"}}})
    workers = wait.until(lambda: len(found := children_of(controller)) == 2 and found, "two of jq")
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)  # So neither meets its limit on CPU time.

    edit_small_set(ns)
    assert "passed the limit" not in controller.log()


def test_a_pass_that_generates_a_key_can_be_cancelled(ns, start_controller):
    controller = start_controller("--concurrent-reconciliations=2")
    create_small_set(ns)
    for n in range(3):
        kind = "dsa" if n == 1 else "rsa"
        ns.create(with_path(f"keys-{n}", 200, '{{genPrivateKey "%s" | sha1sum}}' % kind))
    edit_small_set(ns)
    for n in range(3):
        quick = appset("", list_generator(f"k{n}"))
        ns.patch("ApplicationSet", f"keys-{n}", {"spec": quick["spec"]})
    ns.wait_for_apps("small", "k0", "k1", "k2")
    assert "OpenSSL" not in controller.log()


def test_repositories_that_hung_leave_room_on_their_server(ns, controller, serve, tmp_path):
    server, asked, ended = serve(git.HttpServer(tmp_path / "served")), [], threading.Event()

    def hang(request):
        if "hanging" not in request.path:
            return None
        is_retry = request.path in asked
        asked.append(request.path)
        ended.wait(None if is_retry else 3.5)
        return 503, {}, b""

    server.intercept = hang
    try:
        for n in range(16):
            ns.create(appset(f"hanging-{n}", git.generator(f"{server.url}/hanging-{n}.git", ["*"])))
        for n in range(16):
            ns.wait_for_condition(f"hanging-{n}", "ErrorOccurred", message="503")
        wait.until(lambda: len(asked) >= 16 + 8, "the retries")
        time.sleep(1)
        ns.create(appset("small", git.generator(server.repository({"small/f": ""}), ["*"]),
                         template={"metadata": {"name": "{{.path.basename}}"}}))
        ns.wait_for_apps("small")
        assert len(asked) == 16 + 8
    finally:
        ended.set()


def test_nothing_is_pruned_while_a_comparison_is_awaited(ns, controller):
    ns.create(endless_jq_set("web", "kept", "dropped"))
    ns.wait_for_apps("dropped", "kept")
    ns.patch("ApplicationSet", "web",
             {"spec": {"generators": [list_generator("kept")], "template": NEW_PATH}})
    ns.wait_for_condition("web", "ErrorOccurred", message="passed the limit of 1 s")
    assert {write.verb for write in controller.wait_until_quiet()
            if write.resource == "applications"} == {"create"}


def test_slow_sets_leave_a_thread_and_stop_when_they_are_edited(ns, start_controller):
    start_controller("--concurrent-reconciliations=2")
    create_small_set(ns)
    names = [f"slow-{n}" for n in range(3)]
    for name in names:
        ns.create(slow_set(name))

    edit_small_set(ns)
    assert not any(ns.conditions(name) for name in names)

    for name in names:
        ns.patch("ApplicationSet", name, {"spec": appset(name, list_generator(name))["spec"]})
    ns.wait_for_apps("small", *names)


def test_creates_that_hang_stop_no_other_set(cluster, ns, start_controller, tmp_path):
    with Relay(cluster) as relay:
        start_controller("--request-timeout=10m",
                         env={"KUBECONFIG": relay.kubeconfig(ns, tmp_path)})
        create_small_set(ns)
        relay.fail(SILENCE, "create", "applications")
        ns.create(appset("hanging", list_generator(*(f"app-{n}" for n in range(40)))))
        wait.until_equal(lambda: len(relay.faults()), 16)
        for n in range(20):
            ns.create(appset(f"hanging-{n}", list_generator(f"first-{n}", f"second-{n}")))
        wait.until_equal(lambda: len(relay.faults()), 16 + 20)

        edit_small_set(ns)
        assert len(relay.faults()) == 16 + 20


def test_the_longest_turn_of_the_loop_is_a_metric(ns, controller):
    create_small_set(ns)
    assert 0 < controller.metric("appsetd_loop_longest_turn_seconds") < controller.metric(
        "process_cpu_seconds_total") + 0.02
