"""Seeded faults, each while a whole fleet is being changed.

After each, the fleet must be as its sets say, with no wanted Application deleted and no write loop.

APPSETD_CHAOS_APPLICATIONS  the size of the fleet (default 48)
APPSETD_CHAOS_SEED          default 1
"""
import contextlib
import itertools
import json
import os
import random
import time
from collections import Counter

import pytest

from harness import objects, wait
from harness.admission import Mutator
from harness.namespace import LEASE, Namespace
from harness.relay import CUT, EXPIRED, LOST, Relay, Wire

pytestmark = pytest.mark.xdist_group("chaos")

SIZE = int(os.environ.get("APPSETD_CHAOS_APPLICATIONS", 48))
SEED = int(os.environ.get("APPSETD_CHAOS_SEED", 1))
SETS = ["red", "blue"]
CLUSTERS = ["c1", "c2", "c3", "c4"]
FLAGS = ["--enable-leader-election", "--request-timeout=3s"]
TEMPLATE = {"metadata": {"name": "{{.row}}-{{.name}}"},
            "spec": {"destination": {"server": "{{.server}}"}}}


@pytest.fixture(scope="module")
def cluster(private_cluster):
    return private_cluster()


class Fleet:
    """Sets over clusters, and replicas of the controller that are restarted as pods would be."""

    def __init__(self, cluster, between, start_controller, folder):
        self.ns = Namespace(cluster).install_argocd()
        self.between = between
        self.random = random.Random(SEED)
        self.revision = 0
        self._serials = itertools.count()
        self.rows = {name: [self._new_row(name) for _ in range(SIZE // len(SETS) // len(CLUSTERS))]
                     for name in SETS}
        self.uids = {}
        self.restarts = 0

        self.token_file = folder / "token"
        self.token_file.write_text(self.ns.account().token)
        kubeconfig = between.kubeconfig(self.ns, folder)
        settings = json.loads(kubeconfig.read_text())
        settings["users"][0]["user"] = {"tokenFile": str(self.token_file)}
        kubeconfig.write_text(json.dumps(settings))
        self.start_replica = lambda: start_controller(
            *FLAGS, namespace=self.ns, env={"KUBECONFIG": kubeconfig}, ready=False)
        self.leader = self._auditor = self.start_replica()

        for name in CLUSTERS:
            self.ns.create(objects.cluster_secret(name, labels={"fleet": "yes"}))
        self._apply()
        self.wait_for_agreement()

    def _new_row(self, set_name):
        return f"{set_name}{next(self._serials)}"

    def _apply(self):
        clusters = {"clusters": {"selector": {"matchLabels": {"fleet": "yes"}}}}
        template = objects.merged(TEMPLATE, {"spec": {"source": {
            "targetRevision": f"v{self.revision}"}}})
        for name, rows in self.rows.items():
            matrix = {"generators": [clusters, objects.list_generator(*({"row": r} for r in rows))]}
            self.ns.apply(objects.appset(name, {"matrix": matrix}, template=template,
                                         syncPolicy={"preserveResourcesOnDeletion": True}))

    def wanted(self):
        return {f"{row}-{name}" for rows in self.rows.values() for row in rows for name in CLUSTERS}

    def writes(self):
        """Of every replica, as they share an account."""
        return self._auditor.writes("applications")

    def change(self):
        """Has every Application updated and a tenth replaced. Returns with that under way."""
        self.revision += 1
        for name, rows in self.rows.items():
            for i in self.random.sample(range(len(rows)), 1 + len(rows) // 10):
                rows[i] = self._new_row(name)
        enough = len(self.writes()) + self.random.randint(1, SIZE // 4)
        self._apply()
        self.wait(lambda: len(self.writes()) >= enough, "the writes to begin")

    def wait(self, check, what):
        def supervised():
            if self.leader.process.poll() is not None:
                assert self.leader.wait_for_exit() == 1  # It could not renew the Lease.
                self.replace_leader(self.start_replica())
            return check()

        wait.until(supervised, what, wait.TIMEOUT + SIZE // 5)

    def replace_leader(self, successor):
        """Spares the test the 15 seconds that a dead leader's Lease lasts."""
        self.ns.patch("Lease", LEASE, {"spec": {"leaseDurationSeconds": 1}})
        self.leader = successor
        self.restarts += 1

    def wait_for_agreement(self):
        def agrees():
            apps = self.ns.apps(terminating=True)
            assert {name: app["spec"]["source"]["targetRevision"] for name, app in apps.items()
                    if "ownerReferences" in app["metadata"]} == dict.fromkeys(
                        self.wanted(), f"v{self.revision}")
            for name, rows in self.rows.items():
                status = self.ns.status(name)
                assert status.get("health", {}).get("status") == "Healthy", status.get("health")
                assert {r["name"] for r in status["resources"]} == {
                    f"{row}-{cluster}" for row in rows for cluster in CLUSTERS}
            return True

        self.wait(agrees, "the fleet to be as its sets say")
        self._auditor.wait_until_quiet(0.3)
        uids = {name: app["metadata"]["uid"] for name, app in self.ns.apps().items()}
        assert all(uids[name] == uid for name, uid in self.uids.items() if name in self.wanted())
        self.uids = uids

    def suffer(self, fault):
        """`fault` changes the fleet. It may wait for agreement itself, to keep a fault on."""
        earlier, started = len(self.writes()), time.monotonic()
        fault(self)
        self.wait_for_agreement()
        writes = self.writes()[earlier:]
        print(f"{fault.__name__}: {time.monotonic() - started:.1f} s, {self.restarts} restarts,",
              dict(Counter(f"{write.verb} {write.code}" for write in writes)))
        assert not {write.name for write in writes if write.verb == "delete"} & self.wanted()
        # The change, a repeat after a lost reply, and a repair of what another writer did.
        accepted = Counter(write.name for write in writes if write.code < 300)
        assert max(accepted.values()) <= 3, accepted.most_common(3)


def kill_9(fleet):
    fleet.change()
    fleet.leader.kill()
    fleet.replace_leader(fleet.start_replica())


def loss_of_the_lease(fleet):
    standby = fleet.start_replica().wait_until_ready()
    fleet.ns.patch("Lease", LEASE, {"spec": {"holderIdentity": "rival"}})
    deposed, fleet.leader = fleet.leader, standby
    fleet.replace_leader(standby)
    fleet.change()
    assert deposed.wait_for_exit() == 1


def server_restart(fleet):
    fleet.change()
    fleet.ns.cluster.restart_apiserver()


def server_freeze(fleet):
    fleet.change()
    with fleet.ns.cluster.frozen():
        time.sleep(fleet.random.uniform(1, 3) if SIZE < 1000 else 12)


def silent_connection(fleet):
    fleet.change()
    fleet.between.silence()


def mutating_webhook(fleet):
    patch = [{"op": "replace", "path": "/spec/source/repoURL", "value": "https://example.com/m"},
             {"op": "add", "path": "/metadata/labels", "value": {"injected": "yes"}}]
    with Mutator(fleet.ns, patch):
        earlier = len(fleet.writes())
        fleet.change()
        fleet.wait_for_agreement()
        assert all(fleet.ns.get("Application", name)["metadata"]["labels"] == {"injected": "yes"}
                   for name in sorted(fleet.wanted())[:5])
        sent = Counter(write.name for write in fleet.writes()[earlier:]
                       if write.code < 300 and objects.REPO in json.dumps(write.body))
        assert max(sent.values()) == 1


def odd_objects(fleet):
    """Go writes this number without an exponent, and jansson alone takes neither it nor a NUL."""
    odd = {"source": {"helm": {"valuesObject": {"big": 1e20, "nul\0": "\0"}}}}
    fleet.ns.create(objects.application("stranger", **odd))
    fleet.ns.create(objects.appset("odd", objects.list_generator(), template={"spec": odd}))
    fleet.change()
    victim = fleet.random.choice(sorted(fleet.wanted() & fleet.uids.keys()))
    fleet.ns.patch("Application", victim, {"spec": odd})
    fleet.wait(lambda: "helm" not in fleet.ns.get("Application", victim)["spec"]["source"],
               "the repair")
    fleet.ns.wait_for_condition("odd", "ResourcesUpToDate")


@contextlib.contextmanager
def relay_faults(fleet):
    """Gives the relay, heals it afterwards, and fails if it broke nothing."""
    earlier = len(fleet.between.faults())
    yield fleet.between
    fleet.wait_for_agreement()
    fleet.between.heal()
    print(dict(Counter(fleet.between.faults()[earlier:])))
    assert fleet.between.faults()[earlier:]


def refusals(fleet):
    with relay_faults(fleet) as relay:
        for fault in 429, 500, LOST, CUT:
            relay.fail(fault, resources="applications applicationsets applicationsets/status",
                       times=SIZE // 12, chance=0.08)
        relay.fail(409, "patch delete", "applications", times=SIZE // 6, chance=0.2)
        fleet.change()


def expired_watches(fleet):
    with relay_faults(fleet) as relay:
        relay.page_size = max(3, SIZE // 10)
        fleet.change()
        for resource in "applications", "applicationsets", "secrets":
            relay.fail(fleet.random.choice([410, EXPIRED]), "watch", resource, times=3)
            relay.fail(fleet.random.choice([410, 500, CUT]), "list", resource, times=1,
                       when=lambda seen: "continue" in seen.query)
        relay.cut()
        fleet.wait(lambda: any(s.fault for s in relay.requests("watch", "applications")), "a 410")


def token_rotation(fleet):
    with relay_faults(fleet) as relay:
        old, new = fleet.token_file.read_text(), fleet.ns.account().token
        fleet.change()
        earlier = len(relay.faults())
        relay.fail(401, when=lambda seen: seen.headers["Authorization"] == f"Bearer {old}")
        fleet.wait(lambda: len(relay.faults()) > earlier, "the old token to be refused")
        fleet.token_file.write_text(new)


@pytest.mark.parametrize("kind, faults", [
    (Wire, [kill_9, loss_of_the_lease, server_restart, server_freeze, silent_connection,
            mutating_webhook, odd_objects]),
    (Relay, [refusals, expired_watches, token_rotation]),
], ids=["connections and processes", "requests"])
def test_a_fleet_survives(cluster, start_controller, tmp_path, kind, faults):
    with kind(cluster) as between:
        fleet = Fleet(cluster, between, start_controller, tmp_path)
        for fault in fleet.random.sample(faults, len(faults)):
            fleet.suffer(fault)
        fleet.leader.stop()
