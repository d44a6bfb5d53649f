"""Fields that only a newer Argo CD's Application CRD has."""
import json

import pytest

from harness import objects
from harness.cluster import OUR_CRD, STOCK_FOLDER, TEST_CRDS
from harness.namespace import Namespace

pytestmark = pytest.mark.our_crd

NEW_FIELD = {"type": "object", "properties": {"paused": {"type": "boolean"}}}


def newer_application_crd():
    """Argo CD's own where it is at hand, else the tests' open one, with spec.rollout added."""
    stock = STOCK_FOLDER / "application-crd.yaml"
    crd = objects.load(stock if stock.exists() else TEST_CRDS[0])[0]
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    spec = schema.setdefault("properties", {}).setdefault(
        "spec", {"type": "object", "x-kubernetes-preserve-unknown-fields": True})
    spec.setdefault("properties", {})["rollout"] = NEW_FIELD
    return crd


def test_a_field_of_the_clusters_crd_passes_through_and_stays_at_rest(
        private_cluster, start_controller, tmp_path):
    crd = tmp_path / "application.json"
    crd.write_text(json.dumps(newer_application_crd()))
    ns = Namespace(private_cluster(crds=[crd, *TEST_CRDS[1:], OUR_CRD])).install_argocd()
    # Without this, a new API server refuses owner references until it has seen the kind, for 30 s.
    ns.grant([objects.rule("*", "*", "update")], everywhere=True)
    controller = start_controller(namespace=ns)

    ns.create(objects.appset("s", objects.list_generator("a"), template={
        "spec": {"rollout": {"paused": '{{ eq .name "a" }}', "unknown": 1}, "unknown": 1}}))

    ns.wait_for_condition("s", "ResourcesUpToDate")
    assert ns.apps()["a"]["spec"] == {**objects.application_spec(), "rollout": {"paused": True}}
    controller.wait_until_quiet()
    assert [write.verb for write in controller.writes("applications")] == ["create"]
