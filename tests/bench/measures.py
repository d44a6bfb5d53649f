"""The experiments. Each returns figures by name; report.py says what they are held to."""
import http.client
import json
import math
import queue
import ssl
import statistics
import time
from urllib.parse import urlsplit

from bench import workload
from bench.contestants import Running
from bench.fleet import IN_FLIGHT, in_parallel, owned
from harness import objects, wait
from harness.namespace import Namespace
from harness.providers import samples
from harness.providers.github import GitHub
from harness.sets import REFRESH

REPEATS = 20
LATENCY_SAMPLES = 5
LABELS = 6
SETS_REFRESHED = 50
STATUS_EVENTS = 200
REST_SECONDS = 10
IDLE_EDITS = 10
POLLS = 5


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def repeats(budget, least=1):
    """Counts to REPEATS, or past `least` until `budget` seconds have passed."""
    deadline = time.monotonic() + budget
    for number in range(REPEATS):
        yield number
        if number + 1 >= least and time.monotonic() > deadline:
            return


def start(running, fleet, budget):
    cpu = running.rest(fleet.is_up_to_date)
    assert not running.writes("applications"), "it wants other Applications than the fleet's"
    return {"start_cpu": cpu, "start_memory": running.memory_mib("VmHWM")}


def regenerate(running, fleet, budget):
    names = fleet.set_names[:SETS_REFRESHED]
    costs = []
    for _ in repeats(budget):
        before = running.cpu_seconds()
        for name in names:
            fleet.patch("ApplicationSet", name,
                        {"metadata": {"annotations": {REFRESH: "true"}}})
        costs.append((running.rest(fleet.is_up_to_date) - before) / len(names) * 1000)
    return {"regenerate_cpu": statistics.median(costs), "regenerate_samples": len(costs)}


def status_events(running, fleet, budget):
    now = objects.timestamp(time.time())
    before = running.cpu_seconds()
    for name in fleet.some_apps(STATUS_EVENTS):
        fleet.patch("Application", name, {"status": {"reconciledAt": now}})
    return {"event_cpu": (running.rest() - before) / STATUS_EVENTS * 1000}


def at_rest(running, fleet, budget):
    before = len(running.controller.writes())
    time.sleep(REST_SECONDS)
    return {"rest_writes": len(running.controller.writes()) - before}


def label(running, fleet, budget):
    """Every service on one cluster gets another parameter. The last round takes the label away."""
    costs = []
    for number in reversed(range(LABELS)):
        before, writes = running.cpu_seconds(), len(running.writes("applications"))
        fleet.patch("Secret", "cluster-c000",
                    {"metadata": {"labels": {"tier": f"tier-{number}" if number else None}}})
        running.wait_for_writes(writes + len(workload.SERVICES))
        costs.append((running.rest() - before) * 1000)
    return {"label_cpu": statistics.median(costs)}


def add_clusters(running, fleet, budget):
    delays = []
    for number in repeats(budget, LATENCY_SAMPLES):
        before = len(running.writes("applications"))
        sent = time.time()
        fleet.add_cluster(f"added{number}")
        writes = running.wait_for_writes(before + len(workload.SERVICES))
        delays.append((writes[before].answered - sent) * 1000)
        running.rest()
    return {"added_p50": percentile(delays, 50), "added_p99": percentile(delays, 99),
            "added_samples": len(delays)}


# What a controller does after its start, in this order.
STEPS = {"rest": at_rest, "regenerate": regenerate, "events": status_events, "label": label,
         "added": add_clusters}


def take_turn(name, fleet, steps, budget):
    """Starts a contestant on a populated fleet, and yields the figures of each step."""
    fleet.clear_sets()
    with Running(name, fleet) as running:
        for step in [start, *(STEPS[step] for step in steps)]:
            yield {**step(running, fleet, budget), "memory": running.memory_mib("VmHWM")}
    fleet.remove_added_clusters()


class SmallSet:
    """A set of one Application, to time edits with."""

    def __init__(self, running, fleet):
        self._running, self._fleet, self._edits = running, fleet, 0
        fleet.create(objects.appset("small", objects.list_generator("small")))
        running.wait_for_writes(1)
        running.rest()

    def time_edit(self):
        def patches():
            return [write for write in self._running.writes("applications")
                    if write.name == "small" and write.answered > sent]

        source = {"targetRevision": f"v{self._edits}"}
        sent = time.time()
        self._fleet.patch("ApplicationSet", "small",
                          {"spec": {"template": {"spec": {"source": source}}}})
        time.sleep(0.5)
        answered = wait.until(patches, "the small set's Application")[0].answered
        self._edits += 1
        return (answered - sent) * 1000


def create(name, fleet):
    """Gives a running contestant the sets of an empty fleet."""
    def creates():
        return [write for write in running.writes("applications") if write.verb == "create"][1:]

    with Running(name, fleet) as running:
        small = SmallSet(running, fleet)
        is_huge = len(fleet.sets) == 1
        idle = [small.time_edit() for _ in range(IDLE_EDITS if is_huge else 0)]
        busy = []
        sent = time.time()
        fleet.create_sets()
        wait.until(creates, "the first Application")
        while is_huge and len(creates()) < fleet.size:
            busy.append(small.time_edit())
        running.wait_for_writes(1 + len(idle) + len(busy) + fleet.size)
        figures = {"create_rate": fleet.size / (creates()[-1].answered - sent),
                   "create_memory": running.memory_mib("VmHWM")}
    if busy:
        figures.update(small_idle=statistics.median(idle), small_busy=statistics.median(busy))
    return figures


def create_barely(fleet):
    """Posts the same objects, ready made, under the controller's account. It shares the cores with
    the server, so it connects beforehand and parses no reply."""
    def post(body):
        connection = idle.get()
        connection.request("POST", account.path("Application"), body, headers)
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 201, text
        idle.put(connection)

    apps, account, idle = fleet.render(), fleet.account(), queue.SimpleQueue()
    headers = {"Authorization": f"Bearer {account.token}", "Content-Type": "application/json"}
    context = ssl.create_default_context(cafile=account.ca_file)
    for _ in range(IN_FLIGHT):
        opened = http.client.HTTPSConnection(urlsplit(account.server).netloc, context=context)
        opened.connect()
        idle.put(opened)
    started = time.time()
    owners = fleet.create_sets()
    seconds = time.time() - started
    bodies = [json.dumps(owned(app, owners)).encode() for app in apps]
    started = time.time()
    in_parallel(post, bodies)
    return {"create_rate": fleet.size / (seconds + time.time() - started)}


def medians(creations):
    rates = [figures["create_rate"] for figures in creations]
    return {"create_rate_least": min(rates), "create_rate_most": max(rates),
            **{key: statistics.median(figures[key] for figures in creations)
               for key in creations[0]}}


def poll(name, server):
    """Has a contestant poll GitHub's stand-in for pull requests that do not change."""
    namespace, github = Namespace(server).install_argocd(), GitHub(*samples.repos())
    namespace.create(samples.token_secret())
    namespace.create(objects.appset("pulls", samples.pull_request(github, requeueAfterSeconds=1),
                                    template={"metadata": {"name": "pull-{{.number}}"}}))
    try:
        with Running(name, namespace):
            namespace.wait_for_condition("pulls", "ResourcesUpToDate")
            first = len(github.requests)
            wait.until(lambda: len(github.requests) >= first + POLLS, "the polls")
    finally:
        github.stop()
    return {"poll_quota": sum(r.status != 304 for r in github.requests[first:][:POLLS]) / POLLS}
