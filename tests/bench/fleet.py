"""The benchmark's API server, and a namespace on it that holds the workload."""
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from bench import workload
from harness import objects, paths, wait
from harness.cluster import AUDIT_POLICY, CRD_CHOICES, STOCK_FOLDER, WRITE_VERBS, Cluster
from harness.namespace import Namespace
from harness.sets import REFRESH

IN_FLIGHT = 16
HAS_STOCK_CRD = STOCK_FOLDER.exists()
WRITES_WITHOUT_BODIES = {**AUDIT_POLICY, "rules": [
    {"level": "Metadata", "userGroups": ["system:serviceaccounts"], "verbs": WRITE_VERBS}]}


def _creates_at_once(api):
    sent = time.monotonic()
    api.create(objects.application("trial"), dryRun="All")
    api.create(objects.appset("trial"), dryRun="All")
    return time.monotonic() - sent < 2


def start_server(folder):
    """The server holds each create back for 2 s while its CRD is under 5 s old. That is waited
    out, or whoever writes first would seem the slower."""
    (folder / "writes.json").write_text(json.dumps(WRITES_WITHOUT_BODIES))
    server = Cluster(folder).start(CRD_CHOICES["ours-on-stock" if HAS_STOCK_CRD else "ours"],
                                   ["--audit-policy-file=writes.json"])
    try:
        wait.until(lambda: _creates_at_once(server.api), "the CRDs to settle")
    except BaseException:
        server.stop()
        raise
    return server


def in_parallel(work, items):
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        return list(pool.map(work, items))


def owned(app, sets):
    owner = sets[app["metadata"]["labels"][workload.SET_LABEL]]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                 "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
                 "blockOwnerDeletion": True}
    return {**app, "metadata": {**app["metadata"], "ownerReferences": [reference]}}


class Fleet(Namespace):
    """Starts with the clusters alone."""

    def __init__(self, server, shape, clusters):
        super().__init__(server)
        self.install_argocd()
        self.shape = shape
        self.app_names = []
        self._added = []
        self.size = clusters * len(workload.SERVICES)
        self.sets = workload.SHAPES[shape](clusters)
        self.set_names = [appset["metadata"]["name"] for appset in self.sets]
        in_parallel(lambda n: self.create(workload.cluster(f"c{n:03}", n)), range(clusters))

    def render(self):
        kubeconfig = self.write_kubeconfig(self.cluster.folder / f"{self.name}.kubeconfig")
        output = subprocess.run(
            [paths.appsetd(), "render", "--live", f"--namespace={self.name}", "-o", "json", "-"],
            check=True, text=True,
            input="\n---\n".join(map(json.dumps, self.sets)), stdout=subprocess.PIPE,
            env={**os.environ, "KUBECONFIG": str(kubeconfig)}).stdout
        apps = json.loads(output)["items"]
        assert len(apps) == self.size, len(apps)
        return apps

    def create_sets(self):
        return dict(zip(self.set_names, in_parallel(self.create, self.sets)))

    def populate(self, status=workload.status):
        """Makes the sets and their Applications, each with its status."""
        owners = self.create_sets()

        def create(app):
            self.create({**owned(app, owners), "status": status(app)})
            return app["metadata"]["name"]

        self.app_names = in_parallel(create, self.render())
        return self

    def some_apps(self, count):
        """Names from all over the fleet."""
        return self.app_names[::self.size // count][:count]

    def clear_sets(self):
        """Takes away what the last controller wrote on the sets."""
        in_parallel(lambda name: self.patch("ApplicationSet", name, {"status": None}, "status"),
                    self.set_names)

    def is_up_to_date(self):
        """Whether every set says so, lists or counts its Applications and awaits no refresh."""
        def is_done(appset):
            status = appset.get("status", {})
            conditions = {c["type"]: c["status"] for c in status.get("conditions", [])}
            return (conditions.get("ResourcesUpToDate") == "True"
                    and (status.get("resources") or status.get("resourcesCount"))
                    and REFRESH not in appset["metadata"].get("annotations", {}))

        return all(map(is_done, self.list("ApplicationSet")))

    def add_cluster(self, name):
        """Each service gains an Application."""
        self.create(workload.cluster(name, 0))
        self._added.append(name)

    def remove_added_clusters(self):
        """Deletes their Secrets and Applications. No controller may be running."""
        def remove(app):
            self.patch("Application", app, {"metadata": {"finalizers": None}})
            self.delete("Application", app)

        while self._added:
            name = self._added.pop()
            self.delete("Secret", f"cluster-{name}")
            in_parallel(remove, [f"{name}-{service}" for service in workload.SERVICES])
