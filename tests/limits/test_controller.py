"""The section "The controller". `diff` plans as the controller does, and needs no cluster."""
import json

import pytest

from harness import sets, wait
from harness.objects import appset, list_generator
from harness.relay import SILENCE
from limits.table import tries

JQ_LIMITS = "1 s of work, 256 MiB of memory or 1 MiB of paths"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


@tries("A set's spec and")
@pytest.mark.parametrize("room, entries_are_cut", [(8000, False), (3000, True)])
def test_status_lists_are_cut_to_fit(ns, start_controller, room, entries_are_cut):
    start_controller("--enable-progressive-syncs")
    names = [f"app-{n}" for n in range(40)]
    strategy = {"type": "RollingSync", "rollingSync": {"steps": [sets.rollout_step("all")]}}
    large = appset("set", list_generator(*names), list_generator(), strategy=strategy,
                   template={"metadata": {"labels": {"env": "all"}}})
    padding = large["spec"]["generators"][1]["list"]
    padding["elementsYaml"] = "#" * (1_000_000 - room - len(compact(large["spec"])))
    ns.create(large)
    ns.wait_for_apps(*names)
    wait.until(lambda: ns.status("set").get("resourcesCount") == 40, "the count")

    stored = ns.get("ApplicationSet", "set")
    resources = stored["status"].get("resources", [])
    entries = stored["status"]["applicationStatus"]
    assert sum(len(compact(part)) for part in (stored["spec"], *resources, *entries)) <= 1_000_000
    assert len(resources) < 40 and (len(entries) < 40) == entries_are_cut
    assert ns.conditions("set").get("ErrorOccurred", {}).get("status") != "True"


def with_parameters(names, value):
    parameters = [{"name": str(name), "value": value} for name in names]
    return {"spec": {"source": {"helm": {"parameters": parameters}}}}


def compare(commands, expressions, before=(0,), after=(0,), **options):
    """Plans an update of one Application's Helm parameters."""
    rules = [{"jqPathExpressions": expressions}]
    return commands.diff(*(appset("set", list_generator("app"), ignoreApplicationDifferences=rules,
                                  template=with_parameters(names, value))
                           for names, value in [(before, "old"), (after, "new")]), **options)


def assert_refused(done, message):
    assert message in done.stdout + done.stderr and done.returncode == 2, done


def assert_planned(done):
    assert (done.returncode, done.stderr) == (1, "")


@tries("One jq expression")
@pytest.mark.parametrize("inside, past", [
    ("select([range(1000)] | length < 0)", "select(last(repeat(1)))"),
    ('select("x" * 1000 * 20000 | length < 0)', 'select("x" * 1000 * 300000 | length < 0)'),
    ('.["x" * 1000 * 1000]', '.["x" * 1000 * 1100]')], ids=["time", "memory", "paths"])
def test_a_jq_expression_is_bounded(commands, inside, past):
    """The cap is well above jq's own, so that it is jq's which is met."""
    assert_planned(compare(commands, [inside], mib=1024))
    assert_refused(compare(commands, [past], mib=1024), JQ_LIMITS)


@tries("A set's jq expressions")
def test_many_slow_expressions_fail_until_the_set_is_edited(ns, controller):
    rules = [{"jqPathExpressions": ["select([range(30000)] | length < 0)"] * 5000}]
    ns.create(appset("set", list_generator("app"), ignoreApplicationDifferences=rules))
    ns.wait_for_apps("app")
    ns.patch("Application", "app", {"spec": {"source": {"path": "edited"}}})
    ns.wait_for_condition("set", "ErrorOccurred", message="over 10 ms for each Application")

    rules = [{"jqPathExpressions": [".spec.project"]}]
    ns.patch("ApplicationSet", "set", {"spec": {"ignoreApplicationDifferences": rules}})
    wait.until_equal(lambda: ns.get("Application", "app")["spec"]["source"]["path"], "app")


@tries("Places that ignore rules")
def test_places_are_counted_as_often_as_they_are_pointed_to(commands):
    def pointing(times):
        return compare(commands, [".spec.source.helm.parameters[0:999]"] * times, range(1000),
                       range(1000))

    assert_planned(pointing(100))
    assert_refused(pointing(101), "the rules point to more than 100000 places")


@tries("Places that ignore rules")
def test_pairs_of_items_that_have_moved_are_counted(commands):
    def reversing(count):
        return compare(commands, [".spec.source.helm.parameters[].value"], range(count),
                       range(count)[::-1])

    assert_planned(reversing(620))
    for count in 640, 5000:
        assert_refused(reversing(count), "more than 200000 pairs")


@tries("Retries of one write")
@pytest.mark.parametrize("conflicts, fails", [(5, False), (6, True)])
def test_conflicts_in_a_row(ns, start_controller, relay, relayed, conflicts, fails):
    controller = start_controller(env=relayed)
    ns.create(appset("set", list_generator("app")))
    ns.wait_for_apps("app")
    relay.fail(409, "patch", "applications", times=conflicts)
    ns.patch("Application", "app", {"spec": {"source": {"path": "edited"}}})
    wait.until_equal(lambda: ns.get("Application", "app")["spec"]["source"]["path"], "app")
    assert ("the relay gives 409" in controller.log()) == fails


@tries("Events that wait")
@pytest.mark.slow
def test_events_past_a_full_queue_are_dropped(ns, start_controller, relay, relayed):
    relay.fail(SILENCE, "create", "events")
    controller = start_controller("--request-timeout=10m", env=relayed)
    for n in range(2020):  # Each gives one Event.
        ns.create(appset(f"set-{n}", list_generator(f"app-{n}")))
    wait.until(lambda: controller.log().count("created Application") == 2020, "the creates", 300)
    controller.wait_until_quiet()

    assert len(relay.requests("create", "events")) == 1
    relay.heal()
    relay.cut()
    wait.until(lambda: len(relay.requests("create", "events")) > 2000, "the Events", 200)
    controller.wait_until_quiet()
    # The one that was under way, which may be sent twice, and those that waited.
    assert len({event["message"] for event in ns.list("Event")}) == 1 + 2000
