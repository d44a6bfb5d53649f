"""Sets become Applications, and stay that way."""
import json

import pytest

from harness import objects, wait
from harness.objects import appset, list_generator
from harness.sets import FINALIZER, REFRESH, set_rows, settle


def test_applications_are_created_updated_and_pruned(ns, controller):
    created = ns.create(appset("web", list_generator("a", "b")))
    apps = ns.wait_for_apps("a", "b")
    assert apps["a"]["spec"] == objects.application_spec()
    assert apps["a"]["metadata"]["finalizers"] == [FINALIZER]
    assert apps["a"]["metadata"]["ownerReferences"] == [{
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "web",
        "uid": created["metadata"]["uid"], "controller": True, "blockOwnerDeletion": True}]

    ns.patch("ApplicationSet", "web", {"spec": {
        "generators": [list_generator("b", "c")],
        "template": {"spec": {"source": {"path": "v2/{{.name}}"}}}}})
    wait.until_equal(lambda: {n: a["spec"]["source"]["path"] for n, a in ns.apps().items()},
                     {"b": "v2/b", "c": "v2/c"})
    settle(ns, controller, "web")
    writes = controller.writes("applications")
    assert sorted((w.verb, w.name) for w in writes) == [
        ("create", "a"), ("create", "b"), ("create", "c"), ("delete", "a"), ("patch", "b")]
    patch = next(w.body for w in writes if w.verb == "patch")
    assert patch == {"metadata": {"uid": apps["b"]["metadata"]["uid"]},
                     "spec": {"source": {"path": "v2/b"}}}
    delete = next(w.body for w in writes if w.verb == "delete")
    assert delete["preconditions"]["uid"] == apps["a"]["metadata"]["uid"]


def test_status_conditions_and_events(ns, controller):
    names = [f"app-{i}" for i in range(8)]
    ns.create(appset("web", list_generator(*names)))
    settle(ns, controller, "web")
    status = ns.status("web")
    assert [(c["type"], c["status"], c["reason"]) for c in status["conditions"]] == [
        ("ErrorOccurred", "False", "ApplicationSetUpToDate"),
        ("ParametersGenerated", "True", "ParametersGenerated"),
        ("ResourcesUpToDate", "True", "ApplicationSetUpToDate")]
    assert status["health"]["status"] == "Healthy"
    assert status["resourcesCount"] == 8
    assert [r["name"] for r in status["resources"]] == names
    assert [(e["reason"], e["message"][:22]) for e in ns.list("Event")] == [
        ("created", "created 8 Applications")]
    assert controller.metric("argocd_appset_owned_applications", name="web") == 8
    assert controller.metric("argocd_appset_info", namespace=ns.name,
                             resource_update_status="ApplicationSetUpToDate") == 1
    assert controller.metric("argocd_appset_reconcile_count", name="web") == 1

    ns.patch("Application", "app-0",
             {"status": {"sync": {"status": "Synced"}, "health": {"status": "Degraded"}}})
    wait.until_equal(lambda: ns.status("web")["resources"][0], {
        "group": "argoproj.io", "version": "v1alpha1", "kind": "Application", "name": "app-0",
        "namespace": ns.name, "status": "Synced", "health": {"status": "Degraded"}})
    assert len(controller.writes("applications")) == 8


def test_a_restart_writes_nothing(ns, start_controller):
    first = start_controller()
    ns.create(appset("web", list_generator("a", "b"), template={"spec": {"source": {"helm": {
        "valuesObject": {"html": "<a&b>", "ratio": 0.1, "big": 1e21, "list": [None]}}}}}))
    settle(ns, first, "web")
    first.stop()
    second = start_controller()
    wait.until(lambda: second.metric("argocd_appset_reconcile_count"))
    assert second.wait_until_quiet() == []


def test_drift_is_repaired_and_preserved_fields_are_kept(ns, start_controller):
    start_controller("--preserved-labels=global")
    ns.create(appset("web", list_generator("a"), preservedFields={"annotations": ["mine"]},
                     template={"metadata": {"labels": {"global": "template"}}}))
    ns.wait_for_apps("a")
    hook = "post-delete-finalizer.argocd.argoproj.io/cleanup"
    kept = {"mine": "1", "notified.notifications.argoproj.io": "{}"}
    ns.patch("Application", "a", {
        "metadata": {"labels": {"global": "live", "stray": "1"},
                     "annotations": {**kept, "stray": "1"}, "finalizers": [hook, "example.com/x"]},
        "spec": {"source": {"path": "edited", "chart": "extra"}}})
    wait.until_equal(lambda: ns.apps()["a"]["spec"], objects.application_spec())
    metadata = ns.apps()["a"]["metadata"]
    assert metadata["labels"] == {"global": "live"}
    assert metadata["annotations"] == kept
    assert metadata["finalizers"] == [FINALIZER, hook]

    ns.delete("Application", "a")
    ns.finish_deletions()
    wait.until(lambda: ns.apps()["a"]["metadata"]["uid"] != metadata["uid"] if ns.apps() else None)


def test_cluster_secrets_are_followed(ns, controller):
    ns.create(objects.cluster_secret("one", labels={"env": "prod"}))
    ns.create(appset("web", {"clusters": {"selector": {"matchLabels": {"env": "prod"}}}},
                     template={"spec": {"destination": {"server": "{{.server}}"}}}))
    ns.wait_for_apps("one")
    ns.create(objects.cluster_secret("two", labels={"env": "prod"}, config="not JSON"))
    ns.wait_for_apps("one", "two")

    passes = controller.metric("argocd_appset_reconcile_count")
    ns.patch("Secret", "cluster-one", {"stringData": {"config": json.dumps({"bearerToken": "2"})}})
    wait.stays(lambda: controller.metric("argocd_appset_reconcile_count"), passes, 0.5)

    # The cluster is still there, so Argo CD gets to delete the workloads.
    ns.patch("Secret", "cluster-one", {"metadata": {"labels": {"env": "dev"}}})
    ns.wait_for_apps("two")
    assert ns.apps(terminating=True)["one"]["metadata"]["finalizers"] == [FINALIZER]
    # This one is gone, so the finalizer could never finish.
    ns.patch("Secret", "cluster-two",
             {"metadata": {"labels": {"argocd.argoproj.io/secret-type": None}}})
    wait.until_equal(lambda: list(ns.apps(terminating=True)), ["one"])
    assert '"error"' not in controller.log()


@pytest.mark.parametrize("finalizer, clusters, stays", [
    (FINALIZER + "/background", 0, False), (FINALIZER, 2, True)])
def test_the_finalizer_goes_only_with_the_cluster(ns, controller, finalizer, clusters, stays):
    ns.create(objects.cluster_secret("edge"))
    ns.create(appset("web", list_generator("a"), template={
        "metadata": {"finalizers": [finalizer]},
        "spec": {"destination": {"server": None, "name": "edge"}}}))
    ns.wait_for_apps("a")
    if clusters:
        twin = objects.cluster_secret("edge", "https://twin.example.com")
        ns.create(objects.merged(twin, {"metadata": {"name": "twin"}}))
    else:
        ns.delete("Secret", "cluster-edge")
    ns.wait_for_condition("web", "ErrorOccurred", message="spec.destination")
    set_rows(ns, "web")
    ns.wait_for_apps()
    assert bool(ns.apps(terminating=True)) == stays


@pytest.mark.parametrize("change, reason, message", [
    ({"generators": [list_generator("b"), {"matrix": {"generators": [list_generator("c")]}}]},
     "ApplicationGenerationFromParamsError", "generators[1].matrix: "),
    ({"generators": [list_generator("b", {"name": 1})],
      "template": {"metadata": {"name": "{{upper .name | lower}}"}}},
     "RenderTemplateParamsError", "metadata.name"),
    ({"generators": [list_generator({"name": 1}), {"matrix": {"generators": []}}],
      "template": {"metadata": {"name": "{{upper .name}}"}}},
     "ApplicationGenerationFromParamsError", "generators[1].matrix: "),
])
def test_an_error_changes_no_application(ns, controller, change, reason, message):
    ns.create(appset("web", list_generator("a")))
    settle(ns, controller, "web")
    ns.patch("ApplicationSet", "web", {"spec": change})
    assert ns.wait_for_condition("web", "ErrorOccurred", message=message)["reason"] == reason
    assert ns.conditions("web")["ParametersGenerated"]["status"] == "False"
    assert ns.status("web")["health"]["status"] == "Degraded"
    controller.wait_until_quiet()
    assert len(controller.writes("applications")) == 1


def test_invalid_applications_are_neither_written_nor_deleted(ns, controller):
    template = {"spec": {"project": '{{default "default" .project}}'}}
    ns.create(appset("web", list_generator("a", "b", "old"), template=template))
    ns.wait_for_apps("a", "b", "old")
    set_rows(ns, "web", {"name": "a", "project": "later"}, "b", "b", "new")
    condition = ns.wait_for_condition("web", "ErrorOccurred", message="(and 1 more)")
    assert condition["reason"] == "ApplicationValidationError"
    assert ns.wait_for_apps("a", "b", "new")["a"]["spec"]["project"] == "default"

    ns.create(objects.project("later"))
    wait.until_equal(lambda: ns.apps()["a"]["spec"]["project"], "later")


def test_a_rename_to_a_bad_name_deletes_nothing(ns, controller):
    ns.create(appset("web", list_generator("old")))
    ns.wait_for_apps("old")
    set_rows(ns, "web", "Bad_Name", "new")
    condition = ns.wait_for_condition("web", "ErrorOccurred", message="Bad_Name")
    assert condition["reason"] == "UpdateApplicationError"
    controller.wait_until_quiet()
    assert sorted(ns.apps()) == ["new", "old"]


def test_the_local_cluster_can_be_turned_off(ns, controller):
    ns.create(appset("web", list_generator("a")))
    settle(ns, controller, "web")
    ns.patch("ConfigMap", "argocd-cm", {"data": {"cluster.inClusterEnabled": "false"}})
    ns.wait_for_condition("web", "ErrorOccurred", message="argocd-cm turns the local cluster off")


def test_the_refresh_annotation_is_removed_even_after_a_failure(ns, controller):
    def annotations():
        return ns.get("ApplicationSet", "web")["metadata"].get("annotations", {})

    ns.create(appset("web", list_generator("a"), annotations={"other": "kept"}))
    settle(ns, controller, "web")
    ns.patch("ApplicationSet", "web", {"metadata": {"annotations": {REFRESH: "true"}}})
    wait.until_equal(annotations, {"other": "kept"})
    assert controller.metric("argocd_appset_reconcile_count") == 2

    ns.patch("ApplicationSet", "web", {"metadata": {"annotations": {REFRESH: "true"}},
                                       "spec": {"template": {"metadata": {"name": "{{"}}}})
    ns.wait_for_condition("web", "ErrorOccurred")
    wait.until_equal(annotations, {"other": "kept"})


def test_a_hook_finalizer_or_a_null_in_the_template_causes_no_loop(ns, controller):
    hook = "pre-delete-finalizer.argocd.argoproj.io"
    ns.create(appset("web", list_generator("a"), template={
        "metadata": {"finalizers": [hook]},
        "spec": {"source": {"helm": {"valuesObject": {"a": 1}}}}}))
    settle(ns, controller, "web")
    ns.patch("ApplicationSet", "web", {"spec": {"templatePatch": json.dumps(
        {"spec": {"sources": [], "source": {"helm": {"valuesObject": {"b": None, "c": 2}}}}})}})
    wait.until(lambda: "c" in ns.apps()["a"]["spec"]["source"]["helm"]["valuesObject"])
    settle(ns, controller, "web")
    assert len(controller.writes("applications")) == 2
    assert ns.apps()["a"]["metadata"]["finalizers"] == [hook]


def test_a_terminating_application_is_deleted_once_and_made_again_when_wanted(ns, controller):
    ns.create(appset("web", list_generator("a")))
    uid = ns.wait_for_apps("a")["a"]["metadata"]["uid"]
    set_rows(ns, "web", "b")
    ns.wait_for_apps("b")
    set_rows(ns, "web", "b", "c")
    ns.wait_for_apps("b", "c")
    set_rows(ns, "web", "a", "b", "c")
    controller.wait_until_quiet()
    assert [w.name for w in controller.writes("applications") if w.verb != "create"] == ["a"]
    ns.finish_deletions()
    assert ns.wait_for_apps("a", "b", "c")["a"]["metadata"]["uid"] != uid


def test_probes_and_log_formats(ns, start_controller):
    controller = start_controller("--logformat=text", "--metrics-applicationset-labels=a.b/team")
    ns.create(appset("web", list_generator("a"), labels={"a.b/team": "blue"}))
    controller.wait_for_log(
        f'level=info msg="created Application \\"a\\"" applicationset="{ns.name}/web"')
    assert controller.http("probe", "/healthz") == (200, "ok\n")
    assert controller.http("probe", "/other")[0] == 404
    assert controller.metric("argocd_appset_labels", name="web", label_a_b_team="blue") == 1
    controller.stop()
    lines = [json.loads(line) for line in start_controller().log().splitlines()]
    assert lines and all({"time", "level", "msg"} <= line.keys() for line in lines)
