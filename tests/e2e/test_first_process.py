"""appsetd as PID 1 of a container."""
import os
import signal
from pathlib import Path

import pytest

from harness import objects, sandbox, wait


class WithChild(sandbox.FirstProcess):
    """Starts with a process that it did not spawn, as an orphan is."""

    def program(self):
        return ["sh", "-c", 'sleep 600 & exec "$@"', "sh", *super().program()]


@pytest.fixture
def first(ns, tmp_path):
    sandbox.skip_without_namespaces()
    controller = WithChild(ns, tmp_path)
    yield controller.wait_until_ready()
    controller.kill()


def children_by_name(first):
    return {Path(f"/proc/{pid}/comm").read_text().strip(): pid
            for pid in sandbox.children(first.first_pid())}


def test_reaps_orphans_works_and_ends_on_sigterm(ns, first):
    children = children_by_name(first)
    os.kill(children["sleep"], signal.SIGKILL)
    wait.until_equal(lambda: sandbox.children(first.first_pid()), [children["appsetd"]])

    ns.create(objects.appset("s", objects.list_generator("a")))
    ns.wait_for_apps("a")
    first.stop()


def test_tells_how_the_controller_ended(first):
    os.kill(children_by_name(first)["appsetd"], signal.SIGKILL)
    assert first.wait_for_exit() == 128 + signal.SIGKILL
