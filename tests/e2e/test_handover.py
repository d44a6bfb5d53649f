"""One controller stops, the other starts, and no Application is written."""
import json
import time

import pytest

from harness import objects, outcomes, random_sets, wait
from harness.cluster import STOCK_FOLDER
from harness.objects import appset, list_generator
from harness.sets import report, rollout_step

FLAGS = ["--enable-progressive-syncs", "--preserved-labels=billing"]
STAGES = ["dev", "prod"]

HELM = {
    "releaseName": "{{.name}}", "valueFiles": ["a.yaml"], "skipCrds": False, "values": "a: 1\n",
    "parameters": [{"name": "tag", "value": "1", "forceString": True}, {"name": "b", "value": ""}],
    "valuesObject": {"size": 1234567, "ratio": 0.1, "huge": 1e21, "html": "<a&b>\u2028é",
                     "empty": {}, "list": [None, []], "{{.name}}": {"on": False}},
}
TAG = '.spec.source.helm.parameters[] | select(.name == "tag")'

FLEET = [
    appset("helm", list_generator("a", "b"), template={
        "metadata": {"name": "helm-{{.name}}", "labels": {"billing": "template"}},
        "spec": {"source": {"helm": HELM}, "revisionHistoryLimit": 0}},
        preservedFields={"annotations": ["owner"], "labels": ["team"]},
        ignoreApplicationDifferences=[
            {"jsonPointers": ["/spec/source/targetRevision"]},
            {"name": "helm-a", "jqPathExpressions": [TAG]}]),
    appset("legacy", {"clusters": {"values": {"v": "{{name}}"}}}, goTemplate=False, template={
        "metadata": {"name": "legacy-{{nameNormalized}}", "annotations": {"left": "{{absent}}"}},
        "spec": {"source": {"directory": {"recurse": False, "jsonnet": {}}, "path": "{{values.v}}"},
                 "destination": {"server": "{{server}}"}, "syncPolicy": {}}}),
    appset("patched", {"matrix": {"generators": [list_generator({"n": 1}, {"n": 2.5e5}),
                                                 {"clusters": {}}]}},
           template={"metadata": {"name": "patched-{{.name}}-{{int .n}}"}},
           syncPolicy={"preserveResourcesOnDeletion": True}, goTemplateOptions=["missingkey=error"],
           templatePatch=json.dumps({"spec": {
               "source": None, "info": [{"name": "n", "value": "{{.n}}"}],
               "sources": [{"repoURL": objects.REPO, "ref": "values", "kustomize": {}}],
               "syncPolicy": {"automated": {"prune": False}, "retry": {"limit": 0}}}})),
    appset("frozen", list_generator("frozen"), syncPolicy={"applicationsSync": "create-only"}),
    appset("rolling", list_generator(*STAGES), template={
        "metadata": {"labels": {"env": "{{.name}}"}},
        "spec": {"syncPolicy": {"automated": {"prune": True}}}}, strategy={
        "type": "RollingSync", "deletionOrder": "Reverse",
        "rollingSync": {"steps": [rollout_step(stage) for stage in STAGES]}}),
]

# What people and Argo CD's other parts do, and a controller must leave.
EDITS = {
    "helm-a": {"metadata": {"annotations": {"owner": "me", "argocd.argoproj.io/refresh": "hard"},
                            "labels": {"team": "blue", "billing": "live"}},
               "spec": {"source": {"helm": {"parameters": [
                   {"name": "tag", "value": "live"}, {"name": "b"}]}}}},
    "helm-b": {"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io",
                                           "post-delete-finalizer.argocd.argoproj.io"]},
               "spec": {"source": {"targetRevision": "hotfix"}}},
    "frozen": {"spec": {"source": {"path": "edited"}}},
}


def finish_rollout(ns):
    for name in STAGES:
        wait.until(lambda: ns.get("Application", name), name)
        report(ns, name, "r1", "OutOfSync")
    for name in STAGES:
        wait.until(lambda: "operation" in (ns.get("Application", name) or {}), f"a sync of {name}")
        time.sleep(1)  # The reference overlooks a sync that starts in the second it was asked for.
        report(ns, name, "r1")
    wait.until_equal(lambda: [e["status"] for e in ns.status("rolling")["applicationStatus"]],
                     ["Healthy"] * len(STAGES))


def versions(ns):
    return {name: app["metadata"]["resourceVersion"] for name, app in ns.apps(True).items()}


@pytest.mark.parametrize("order", ["from the reference", "to the reference"])
def test_a_handover_writes_no_application(ns, start_controller, start_reference, order):
    starts = [start_reference, start_controller][::1 if order.startswith("from") else -1]
    sets = FLEET + (random_sets.sets(range(30)) if STOCK_FOLDER.is_dir() else [])
    assert outcomes.apply_all(ns, random_sets.SURROUNDINGS + sets)[-1]

    def take_over(start):
        controller = start(*FLAGS, env=outcomes.UNTHROTTLED)
        outcomes.wait_for_rest(controller, len(sets))
        return controller

    first = take_over(starts[0])
    finish_rollout(ns)
    for name, edit in EDITS.items():
        ns.patch("Application", name, edit)
    outcomes.wait_for_rest(first, len(sets))
    for name in STAGES:
        report(ns, name, "r1")  # Ends the second sync that the reference may have asked for.
    outcomes.wait_for_rest(first, len(sets))
    first.stop()
    before, stored = outcomes.read(ns), versions(ns)
    for appset_name in (one["metadata"]["name"] for one in FLEET):
        assert before[appset_name]["conditions"]["ErrorOccurred"].startswith("False")
    # appsetd adds this condition of Argo CD v3.6, and the reference keeps it.
    before["rolling"]["conditions"]["InvalidRolloutConfig"] = (
        "False ApplicationSetValidRolloutConfig")

    for start in reversed(starts):
        successor = take_over(start)
        successor.stop()
        assert outcomes.accepted_writes(successor) == []
        assert versions(ns) == stored
        assert outcomes.differences(before, outcomes.read(ns)) == []
