"""The roles of manifests/ are narrower than Argo CD's, and are enough."""
from harness import installs, objects, wait
from harness.namespace import LEASE, Namespace
from harness.paths import MANIFESTS
from harness.sets import REFRESH

RULES = installs.one("Role", objects.load(MANIFESTS / "base/rbac.yaml"))["rules"]
CLUSTER_RULES = objects.load(MANIFESTS / "cluster-wide/rbac.yaml")[0]["rules"]


def annotations(appset):
    return appset["metadata"].get("annotations", {})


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
    wait.until(lambda: REFRESH not in annotations(ns.get("ApplicationSet", "s")))

    ns.delete("Secret", "cluster-edge")
    ns.wait_for_apps("adopted", "new", "in-cluster")

    ns.delete("ApplicationSet", "s")
    wait.until(lambda: ns.finish_deletions() or not ns.get("ApplicationSet", "s"))

    assert ns.get("Lease", LEASE)["spec"]["holderIdentity"]
    assert controller.forbidden() == []


def test_a_set_in_another_namespace(cluster, start_controller):
    argocd, team = Namespace(cluster).install_argocd(RULES), Namespace(cluster)
    argocd.grant(CLUSTER_RULES, everywhere=True)
    controller = start_controller(f"--applicationset-namespaces={team.name}",
                                  "--enable-scm-providers=false", namespace=argocd)

    team.create(objects.appset("s", objects.list_generator("a"), {"clusters": {}}))
    team.wait_for_apps("a", "in-cluster")
    team.wait_for_condition("s", "ResourcesUpToDate")
    assert controller.forbidden() == []
