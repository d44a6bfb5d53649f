"""The section "Memory". The controller is told of the cap that the kernel holds it to."""
import random

import pytest

from harness import wait
from harness.objects import application, appset, list_generator
from harness.providers.plugin import Plugin
from harness.providers.server import Reply
from harness.slow_sets import large_set, many_rows, with_path
from limits.caps import MIB
from limits.table import DROP_ALL, tries
from limits.test_generators import calls

LIMIT_MIB = 192  # So all sets may take 64 MiB, and one 32.
STACKS_MIB = 80  # They count towards the cap, though a cgroup counts only the pages in use.


def start_within_limit(start_controller):
    return start_controller(f"--memory-limit-mib={LIMIT_MIB}", mib=LIMIT_MIB + STACKS_MIB)


@pytest.fixture
def controller(start_controller):
    return start_within_limit(start_controller)


def wait_for_refusal(ns, name):
    condition = ns.wait_for_condition(name, "ErrorOccurred", message="needs more memory")
    assert condition["reason"] == "MemoryBudgetExceeded"
    assert f'the ApplicationSet "{name}"' in condition["message"]
    assert "32 MiB" in condition["message"]


def assert_others_go_on(ns):
    ns.create(appset("bystander", list_generator("bystander")))
    wait.until(lambda: "bystander" in ns.apps(), "the bystander's Application")


def unwritten_set(name, mib, row_bytes=MIB):
    """It is kept in memory, but has no project and so costs the API server nothing."""
    large = large_set(name, mib * MIB // row_bytes, row_bytes)
    large["spec"]["template"]["spec"]["project"] = "missing"
    return large


def wait_for_admission(ns, name):
    ns.wait_for_condition(name, "ErrorOccurred", message="missing")


def with_many_rows(name):
    rows = {"matrix": {"generators": [list_generator(*({"a": str(n)} for n in range(200))),
                                      many_rows(1000)]}}
    return appset(name, rows, template={"metadata": {"name": "a{{.a}}-{{.n}}"}})


BOMBS = {
    "Applications": lambda name: large_set(name, 100_000, 1_000_000),
    "rows": with_many_rows,
    "one value": lambda name: with_path(name, 1, '{{repeat 120000000 "x" | len}}'),
    "regex": lambda name: with_path(name, 1, '{{regexMatch "^(.)*$" (repeat 300000 "a")}}'),
    "scrypt": lambda name: with_path(name, 1, '{{derivePassword 1 "long" "a" "b" "c"}}'),
}


@tries("Memory of one set")
@pytest.mark.parametrize("on_error", [None, "continue"])
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_set_that_outgrows_its_budget_deletes_nothing(ns, controller, bomb, on_error):
    annotations = {"appsetd/on-error": on_error} if on_error else None
    ns.create(appset("large", list_generator("kept"), annotations=annotations))
    ns.wait_for_apps("kept")
    ns.patch("ApplicationSet", "large", {"spec": BOMBS[bomb]("large")["spec"]})
    wait_for_refusal(ns, "large")
    assert_others_go_on(ns)
    controller.wait_until_quiet()
    assert [write.verb for write in controller.writes("applications")] == ["create"] * 2

    ns.patch("ApplicationSet", "large", {"spec": appset("", list_generator("small"))["spec"]})
    ns.wait_for_apps("bystander", "small")


@tries("Memory of all sets")
@pytest.mark.parametrize("row_bytes", [1_000_000, 30_000_000])
def test_many_large_sets_at_once_are_all_refused(ns, start_controller, row_bytes):
    names = [f"large-{n}" for n in range(12)]
    for name in names:
        ns.create(large_set(name, 100_000, row_bytes))
    start_within_limit(start_controller)
    for name in names:
        wait_for_refusal(ns, name)
    assert_others_go_on(ns)


@tries("Memory of all sets")
def test_the_largest_set_is_refused_until_there_is_room(ns, controller):
    for name, mib in ("largest", 24), ("second", 14):
        ns.create(unwritten_set(name, mib))
        wait_for_admission(ns, name)
    ns.patch("ApplicationSet", "largest", {"spec": unwritten_set("largest", 25)["spec"]})
    wait_for_refusal(ns, "largest")
    assert_others_go_on(ns)

    ns.delete("ApplicationSet", "second")
    wait_for_admission(ns, "largest")


@tries("Memory in use")
def test_watched_objects_leave_sets_less_room(ns, start_controller):
    """Of 48 MiB, all sets may take 16 and one 8, as long as the rest takes no more than 26."""
    controller = start_controller("--memory-limit-mib=48", mib=48 + STACKS_MIB)
    ns.create(unwritten_set("large", 5, MIB // 16))
    wait_for_admission(ns, "large")

    for n in range(42):
        incompressible = random.Random(n).randbytes(MIB // 2).hex()
        ns.create(application(f"unowned-{n}", info=[{"name": str(n), "value": incompressible}]))
    controller.wait_until_quiet(1.5)
    ns.patch("ApplicationSet", "large", {"spec": unwritten_set("large", 4, MIB // 16)["spec"]})
    ns.wait_for_condition("large", "ErrorOccurred", message="needs more memory")
    assert "memory is short" in controller.log()
    assert_others_go_on(ns)

    for n in range(42):
        ns.delete("Application", f"unowned-{n}")
    wait_for_admission(ns, "large")


@tries("Memory of all that one set has read")
def test_reading_ends_at_the_budget_of_one_set(ns, controller, serve):
    server = serve(Plugin())
    reply = Reply({"output": {"parameters": [{"large": "x" * MIB}]}})
    server.tamper = lambda *_: reply
    for setting in server.settings():
        ns.create(setting)
    ns.create(appset("set", *(call | DROP_ALL for call in calls("plugin", 500))))
    ns.wait_for_condition("set", "ErrorOccurred", message="MiB")
    assert len(server.requests) < 100
    assert_others_go_on(ns)


@tries("One Application")
def test_an_application_too_large_to_store_is_not_sent(ns, controller):
    def resize(size):
        ns.patch("ApplicationSet", "set", {"spec": large_set("set", 1, size)["spec"]})

    ns.create(appset("set", list_generator("old")))
    ns.wait_for_apps("old")
    resize(3 * MIB // 2 - 512)  # It is too large only with what the server adds.
    ns.wait_for_condition("set", "ErrorOccurred", message="more than the 1536 KiB")
    controller.wait_until_quiet()
    assert len(controller.writes("applications")) == 1

    resize(3 * MIB // 2 - 8192)
    ns.wait_for_apps("set-n0")
    resize(2 * MIB)
    ns.wait_for_condition("set", "ErrorOccurred", message="is 2051 KiB, more than")
    controller.wait_until_quiet()
    assert [write.verb for write in controller.writes("applications")] == [
        "create", "create", "delete"]
