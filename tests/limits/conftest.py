"""The commands and the controller under caps."""
import shutil
from pathlib import Path

import pytest

from harness.relay import Relay
from limits import caps
from limits.gate import Gate

pytest.register_assert_rewrite("limits.table")


@pytest.fixture(scope="session")
def optimised(appsetd):
    if b"san_init" in Path(appsetd).read_bytes():
        pytest.skip("a sanitizer cannot run under a memory cap: use ./dev limits")


@pytest.fixture
def commands(optimised, tmp_path):
    yield caps.Commands(tmp_path)
    shutil.rmtree(tmp_path, ignore_errors=True)  # pytest would keep gigabytes.


@pytest.fixture
def start_controller(optimised, start_controller):
    def start(*flags, mib=caps.CONTROLLER_MEMORY_MIB, ready=True, **options):
        controller = start_controller(*flags, ready=False, **options)
        caps.hold(controller.process.pid, mib)
        return controller.wait_until_ready() if ready else controller

    return start


@pytest.fixture
def relay(cluster):
    with Relay(cluster) as relay:
        yield relay


@pytest.fixture
def relayed(relay, ns, tmp_path):
    """The environment in which appsetd reaches the API server through `relay`."""
    return {"KUBECONFIG": relay.kubeconfig(ns, tmp_path)}


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.opened.set()
