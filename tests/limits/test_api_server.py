"""The section "The API server and webhooks": what appsetd sends, and what comes back."""
import itertools
import json
import sys
import time

import pytest

from harness import objects, sets, wait
from harness.providers.plugin import Plugin
from harness.providers.server import Reply
from harness.relay import SILENCE, RelayHandler
from limits.caps import MIB
from limits.table import Bound, each_size, slow, tries

CLUSTERS = objects.appset("set", {"clusters": {"selector": {"matchLabels": {"fleet": "yes"}}}})
NO_ROWS = b'{"output": {"parameters": []}}'


def answering(server, reply):
    server.tamper = lambda *_: reply
    return [objects.appset("set", {"plugin": {"configMapRef": {"name": "plugin"}}}),
            *server.settings(requestTimeout="300")]


def body(size, server):
    return answering(server, Reply(NO_ROWS.ljust(size)))


def headers(kib, server):
    return answering(server, Reply(NO_ROWS, headers={f"X-{n:05}": "x" * 1013 for n in range(kib)}))


@each_size(
    Bound("One HTTP reply", body, 64 * MIB, [64 * MIB + 1], "reply is larger than 64 MiB", mib=256),
    Bound("Headers of one reply", headers, 250, [1025, 20_000], "headers"),
)
def test_bound(commands, serve, bound, size):
    bound.check(commands, size, serve(Plugin()))


def is_cluster_request(seen):
    return "cluster" in seen.query.get("labelSelector", "")


def render_live(commands, ns, env, *flags, **options):
    return commands.render(CLUSTERS, "--live", "-n", ns.name, *flags, env=env, **options)


def swell(relay, verb, opening):
    """Answers for cluster Secrets with an object that never ends, as no real server can."""
    class Swelling(RelayHandler):
        def forward(self, seen, body):
            if seen.verb != verb or not is_cluster_request(seen):
                return super().forward(seen, body)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(opening + b'{"data": {"name": "')
            while True:
                self.wfile.write(b"A" * MIB)

    relay.RequestHandlerClass = Swelling


@tries("One HTTP reply")
def test_an_endless_object_of_a_list(commands, ns, relay, relayed):
    swell(relay, "list", b'{"items": [')
    assert "an object larger than 64 MiB" in render_live(commands, ns, relayed, mib=256).stderr


@tries("One HTTP reply")
def test_an_endless_object_of_a_watch(ns, start_controller, relay, relayed):
    swell(relay, "watch", b'{"type": "ADDED", "object": ')
    controller = start_controller(env=relayed, mib=320)
    ns.create(CLUSTERS)
    controller.wait_for_log("a watch event is larger than 64 MiB")


@tries("One request to the API server")
@pytest.mark.parametrize("flags, seconds", [(["--request-timeout=3s"], 3), slow([], 60)])
def test_a_silent_server_is_given_up(commands, ns, relay, relayed, flags, seconds):
    relay.fail(SILENCE, when=is_cluster_request)
    done = render_live(commands, ns, relayed, *flags)
    assert f"within {seconds}s" in done.stderr and done.returncode != 0


@tries("Retries after 429")
@pytest.mark.parametrize("refusals, works", [(10, True), (11, False)])
def test_retries_after_429(commands, ns, relay, relayed, refusals, works):
    relay.fail(429, "list", times=refusals, when=is_cluster_request)
    done = render_live(commands, ns, relayed)
    assert (done.returncode == 0, "the relay gives 429" in done.stderr) == (works, not works)


@tries("Retries after 429")
@pytest.mark.slow
def test_a_day_of_retry_after_counts_as_a_minute(commands, ns, relay, relayed):
    relay.retry_after, start = 86400, time.monotonic()
    relay.fail(429, "list", times=1, when=is_cluster_request)
    assert render_live(commands, ns, relayed).returncode == 0
    assert time.monotonic() - start >= 60


@tries("Back-off of a watch")
@pytest.mark.parametrize("count", [4, slow(10)])
def test_a_failing_watch_backs_off(ns, start_controller, relay, relayed, count):
    times = []
    relay.fail(500, "watch", "applications", when=lambda _: not times.append(time.monotonic()))
    start_controller(env=relayed, ready=False)
    wait.until(lambda: len(times) > count, "the retries", timeout=200)

    pauses = [later - earlier for earlier, later in itertools.pairwise(times[:count + 1])]
    for n, pause in enumerate(pauses):
        assert min(0.1 * 2**n, 10) - 0.01 <= pause < 50, pauses  # Else the tenth would be 51 s.


def logging_in(relayed, user):
    config = json.loads(relayed["KUBECONFIG"].read_text())
    config["users"][0]["user"] = user
    relayed["KUBECONFIG"].write_text(json.dumps(config))
    return relayed


@tries("A token or certificate file")
@pytest.mark.parametrize("refused", [True, slow(False)])
def test_a_token_file_is_read_again(ns, start_controller, relay, relayed, tmp_path, refused):
    file, edits = tmp_path / "token", itertools.count()
    file.write_text(ns.account().token)
    start_controller(env=logging_in(relayed, {"tokenFile": str(file)}))
    ns.create(objects.appset("set"))
    newer = ns.account().token
    file.with_name("newer").write_text(newer)
    file.with_name("newer").replace(file)

    def has_newer(seen):
        return seen.headers["Authorization"] == f"Bearer {newer}"

    def uses_newer():
        sets.set_rows(ns, "set", f"app-{next(edits)}")
        time.sleep(0.5 if refused else 5)
        return any(map(has_newer, list(relay.seen)))

    if refused:
        relay.fail(401, when=lambda seen: not has_newer(seen))
    wait.until(uses_newer, "the newer token", timeout=50 if refused else 200)


@tries("An exec plugin")
@pytest.mark.parametrize("script, message", [
    (f"sys.stdout.write(credential.ljust({MIB}))", ""),
    (f"sys.stdout.write(credential.ljust({MIB + 1}))", "wrote more than 1048576 bytes"),
    ("while True: print(credential)", "wrote more than 1048576 bytes"),
    slow("time.sleep(600)", "timed out after 60s")], ids=["inside", "past", "endless", "silent"])
def test_an_exec_plugin_is_bounded(commands, ns, relayed, script, message):
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential",
                  "status": {"token": ns.account().token}}
    program = f"import sys, time\ncredential = {json.dumps(credential)!r}\n{script}"
    user = {"exec": {"apiVersion": version, "interactiveMode": "Never", "command": sys.executable,
                     "args": [commands.write("login.py", program)]}}
    done = render_live(commands, ns, logging_in(relayed, user))
    assert message in done.stderr and bool(done.returncode) == bool(message)
