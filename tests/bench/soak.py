"""Keeps appsetd busy with changes that cancel out, to see whether it grows."""
import itertools
import statistics
import time

from bench.contestants import Running
from harness import objects, wait
from harness.providers import samples
from harness.providers.github import GitHub

ROUND_SECONDS = 5
ALLOWED_GROWTH = 1.05
SPARE_DESCRIPTORS = 2


def _churn(fleet, number):
    """A set comes, changes and goes; so do its Applications, and the fleet sees some events."""
    name = f"passing-{number}"
    apps = [f"{name}-{letter}" for letter in "abcde"]

    def wait_for(names):
        wait.until_equal(lambda: [app for app in apps if fleet.get("Application", app)], names)

    fleet.create(objects.appset(name, objects.list_generator(*apps),
                                syncPolicy={"preserveResourcesOnDeletion": True}))
    wait_for(apps)
    fleet.patch("ApplicationSet", name,
                {"spec": {"generators": [objects.list_generator(*apps[1:])]}})
    wait_for(apps[1:])
    fleet.delete("ApplicationSet", name)
    for app in apps[1:]:
        fleet.delete("Application", app)

    app = fleet.app_names[number % fleet.size]
    fleet.patch("Application", app, {"spec": {"source": {"path": "drifted"}}})
    fleet.patch("Application", app, {"status": {"health": {"status": "Progressing"}}})
    fleet.patch("Secret", "cluster-c000", {"metadata": {"labels": {"round": str(number)}}})


def _sample(fleet, minutes):
    """Yields resident MiB and open descriptors after each round."""
    with Running("appsetd", fleet) as running:
        running.controller.wait_until_ready()
        started = time.monotonic()
        for number in itertools.count():
            _churn(fleet, number)
            running.controller.metrics()
            time.sleep(max(started + (number + 1) * ROUND_SECONDS - time.monotonic(), 0))
            yield running.memory_mib("VmRSS"), running.descriptors()
            if time.monotonic() - started > minutes * 60:
                return


def soak(fleet, minutes):
    """Prints the median of each quarter of the time. True if the last is no worse than the second;
    the first is for warming up."""
    github = GitHub(*samples.repos())
    fleet.create(samples.token_secret())
    fleet.create(objects.appset("pulls", samples.pull_request(github, requeueAfterSeconds=2),
                                template={"metadata": {"name": "pull-{{.number}}"}}))
    try:
        taken = list(_sample(fleet, minutes))
    finally:
        github.stop()
    quarters = [[statistics.median(column)
                 for column in zip(*taken[len(taken) * part // 4:len(taken) * (part + 1) // 4])]
                for part in range(4)]
    print(f"{len(taken)} rounds in {minutes} minutes")
    for part, (memory, descriptors) in enumerate(quarters, 1):
        print(f"quarter {part}: {memory:.1f} MiB resident, {descriptors:.0f} descriptors")
    return (quarters[3][0] <= quarters[1][0] * ALLOWED_GROWTH
            and quarters[3][1] <= quarters[1][1] + SPARE_DESCRIPTORS)
