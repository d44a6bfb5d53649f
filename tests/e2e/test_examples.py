"""examples/, applied as they are to a real API server."""
import pytest

from harness import examples, objects, wait
from harness.namespace import Namespace


def apply(ns, name):
    for document in reversed(objects.load(examples.path(name))):
        ns.create(document, fieldValidation="Strict")


def decided_by_the_set(app):
    metadata = app["metadata"]
    return [metadata.get(key) for key in ("labels", "annotations", "finalizers")], app["spec"]


def sources(ns):
    return [app["spec"]["source"] for app in ns.apps().values()]


@pytest.mark.our_crd
@pytest.mark.parametrize("name", examples.NAMES)
def test_example_gives_the_expected_applications(ns, controller, name):
    expected = {app["metadata"]["name"]: decided_by_the_set(app) for app in examples.expected(name)}
    apply(ns, name)

    ns.wait_for_condition(name, "ResourcesUpToDate")
    apps = ns.wait_for_apps(*expected)
    assert {app_name: decided_by_the_set(app) for app_name, app in apps.items()} == expected


def test_one_set_follows_each_installations_environment_and_config_map(cluster, start_controller):
    def settings(ns):
        return {(source["targetRevision"], source["helm"]["parameters"][0]["value"])
                for source in sources(ns)}

    installations = {revision: Namespace(cluster).install_argocd() for revision in ("v1", "v2")}
    for revision, ns in installations.items():
        start_controller("--allowed-env=TARGET_REVISION", env={"TARGET_REVISION": revision},
                         namespace=ns)
        apply(ns, "variables")
    for revision, ns in installations.items():
        wait.until_equal(lambda: settings(ns), {(revision, "frankfurt-1")})

    installations["v2"].patch("ConfigMap", "cluster-identity", {"data": {"CLUSTER_NAME": "ohio-1"}})
    wait.until_equal(lambda: settings(installations["v2"]), {("v2", "ohio-1")})
    assert settings(installations["v1"]) == {("v1", "frankfurt-1")}
