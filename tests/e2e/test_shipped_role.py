"""The Role of manifests/ is narrower than Argo CD's, and is enough."""
from harness import installs, objects, wait
from harness.namespace import LEASE, Namespace
from harness.paths import MANIFESTS

RULES = installs.one("Role", objects.load(MANIFESTS / "base/rbac.yaml"))["rules"]
REFRESH = "argocd.argoproj.io/application-set-refresh"


def test_a_sets_whole_life(cluster, start_controller):
    ns = Namespace(cluster).install_argocd(RULES)
    controller = start_controller("--enable-leader-election", "--enable-progressive-syncs",
                                  "--max-deletions=10,25%", namespace=ns)
    strategy = {"type": "RollingSync", "deletionOrder": "Reverse", "rollingSync": {"steps": [{}]}}

    ns.create(objects.cluster_secret("edge"))
    ns.create(objects.application("adopted"))
    ns.create(objects.appset("s", objects.list_generator("adopted", "new"), {"clusters": {}},
                             strategy=strategy, annotations={REFRESH: "true"}))
    ns.wait_for_apps("adopted", "new", "edge", "in-cluster")
    wait.until(lambda: REFRESH not in ns.get("ApplicationSet", "s")["metadata"].get(
        "annotations", {}))

    ns.delete("Secret", "cluster-edge")
    ns.wait_for_apps("adopted", "new", "in-cluster")

    ns.delete("ApplicationSet", "s")
    wait.until(lambda: ns.finish_deletions() or not ns.get("ApplicationSet", "s"))

    assert ns.get("Lease", LEASE)["spec"]["holderIdentity"]
    assert [request for request in controller.requests() if request.code == 403] == []
