"""`appsetd diff` against a real API server, and against what controllers then do."""
import json
import re

import pytest

from harness import objects, ports, wait
from harness.command import appsetd
from harness.controller import AuditLog
from harness.diff import diff
from harness.namespace import Namespace
from harness.objects import appset, list_generator, rule

READ_ONLY = [rule("argoproj.io", "applications applicationsets appprojects", "list"),
             rule("", "secrets configmaps", "get list"), rule("apps", "deployments", "list")]
NO_SETTINGS = "appsetd: note: the controller's settings, from argocd-cmd-params-cm alone, as "
V2 = {"spec": {"source": {"targetRevision": "v2"}}}


def connection(ns, folder):
    ns.account().write_kubeconfig(folder / "diff-kubeconfig")
    return ["--kubeconfig", folder / "diff-kubeconfig", "-n", ns.name]


@pytest.fixture
def preview(ns, tmp_path):
    """Compares these objects with the cluster; or with none, every set in it."""
    flags = connection(ns, tmp_path)

    def run(*given, more=()):
        return diff(*flags, *more, *["-"] * bool(given), input=json.dumps(given))

    return run


def owned_part(app):
    keys = ("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences")
    return {"apiVersion": app["apiVersion"], "kind": app["kind"], "spec": app["spec"],
            "metadata": {key: app["metadata"][key] for key in keys if key in app["metadata"]}}


def test_the_plan_equals_the_writes_that_the_controller_then_makes(ns, controller, preview):
    def web(*names, values):
        values = '{{ if eq .name "same" }} {"a": 1} {{ else }} ' + values + " {{ end }}"
        patch = "spec: {source: {helm: {valuesObject: " + values + " } } }"
        return appset("web", list_generator(*names), templatePatch=patch,
                      preservedFields={"annotations": ["note"]},
                      ignoreApplicationDifferences=[
                          {"name": "pinned", "jsonPointers": ["/spec/source/helm"]}])

    kept = ("same", "changed", "pinned", "frozen")
    ns.create(web(*kept, "gone", "frozen-gone", values='{"a": 1, "b": 2}'))
    ns.wait_for_apps(*kept, "gone", "frozen-gone")
    ns.create(objects.application("orphan", labels={"old": "label"}))
    ns.patch("Application", "changed", {"metadata": {"annotations": {"note": "mine"}}})
    for name in "frozen", "frozen-gone":
        ns.patch("Application", name, {"metadata": {"annotations": {"appsetd/suspend": "true"}}})
    controller.wait_until_quiet()
    before, earlier = ns.apps(), len(controller.writes("applications"))

    edited = web(*kept, "new", "orphan", values='{"a": 2, "c": [3]}')
    plan = preview(edited)
    ns.apply(edited)
    ns.wait_for_apps(*kept, "new", "orphan", "frozen-gone")
    controller.wait_until_quiet()

    planned = [e for e in plan.effects if e["state"] == "planned"]
    verbs = {"create": "create", "update": "patch", "delete": "delete"}
    writes = [(w.verb, w.name) for w in controller.writes("applications")[earlier:] if w.code < 300]
    assert sorted(writes) == sorted((verbs[e["action"]], e["name"]) for e in planned)
    assert sorted(name for _, name in writes) == ["changed", "gone", "new", "orphan"]
    after = ns.apps()
    for effect in planned:
        for side, apps in ("before", before), ("after", after):
            app = apps.get(effect["name"])
            assert effect.get(side) == (app and owned_part(app))
    assert (plan.code, plan.summary["withheld"], plan.summary["unchanged"]) == (1, 2, 2)
    assert preview(edited).code == preview().code == 0


def test_nothing_is_to_change_after_the_reference_has_reconciled(ns, start_reference, tmp_path):
    for name in "eu", "us":
        ns.create(objects.cluster_secret(name, labels={"env": "prod"}))
    ns.create(appset("legacy", {"clusters": {}}, goTemplate=False, template={
        "metadata": {"name": "legacy-{{name}}"},
        "spec": {"destination": {"server": "{{server}}"}}}))
    ns.create(appset(
        "rich", {"matrix": {"generators": [
            {"clusters": {"selector": {"matchLabels": {"env": "prod"}}}},
            list_generator({"app": "a", "replicas": 2}, {"app": "b", "replicas": 123456})]}},
        template={"metadata": {"name": "{{.name}}-{{.app}}", "labels": {"app": "{{.app}}"}},
                  "spec": {"syncPolicy": {"automated": {}, "syncOptions": []}, "source": {
                      "kustomize": {},
                      "helm": {"valuesObject": {"n": "{{.replicas}}", "f": 1.5}}}}},
        templatePatch="spec: {revisionHistoryLimit: {{ len .app }}}",
        syncPolicy={"preserveResourcesOnDeletion": True}))
    reference = start_reference()
    ns.wait_for_apps("legacy-eu", "legacy-us", "legacy-in-cluster", "eu-a", "eu-b", "us-a", "us-b")
    reference.wait_until_quiet()

    done = appsetd("diff", *connection(ns, tmp_path))
    assert (done.returncode, done.stdout) == (
        0, "0 to create, 0 to change, 0 to delete, 7 unchanged\n"), done.stderr

    # From a million on, the reference prints an exponent. A migration must be told of that.
    ns.create(appset("large", list_generator({"name": "large", "n": 1234567}),
                     template={"spec": {"source": {"path": "{{.n}}"}}}))
    wait.until(lambda: ns.get("Application", "large"), "the Application")
    done = appsetd("diff", *connection(ns, tmp_path))
    assert done.returncode == 1, done.stderr
    assert "1.234567e+06" in done.stdout
    assert done.stdout.endswith("0 to create, 1 to change, 0 to delete, 7 unchanged\n")


def test_a_read_only_account_is_enough_and_only_reads_are_sent(cluster, tmp_path):
    ns = Namespace(cluster).install_argocd(READ_ONLY)
    ns.create(objects.cluster_secret("eu"))
    ns.create(appset("web", {"clusters": {}}))
    ns.create(objects.application("eu"))
    flags = connection(ns, tmp_path)
    audit = AuditLog(ns)

    found = diff(*flags)
    assert (found.code, found.stderr) == (
        1, NO_SETTINGS + "no Deployment runs the controller: none\n")
    assert (found.names("create"), found.names("update")) == (["in-cluster"], ["eu"])
    wait.until(lambda: any(r.resource == "applications" for r in audit.requests()), "the log")
    assert {(r.verb in ("get", "list"), r.code) for r in audit.requests()
            if r.name != "argocd-cmd-params-cm"} == {(True, 200)}


def test_a_list_that_fails_is_an_error_and_not_an_empty_list(cluster, tmp_path):
    rules = [rule("argoproj.io", "applicationsets appprojects", "list"), READ_ONLY[1]]
    ns = Namespace(cluster).install_argocd(rules)
    ns.create(appset("web", list_generator("a")))
    flags = connection(ns, tmp_path)
    nobody = f"https://127.0.0.1:{ports.free_port()}"
    for more, cause in ([], "forbidden"), (["--server", nobody], ""):
        done = appsetd("diff", *flags, *more)
        assert (done.returncode, done.stdout) == (2, "")
        assert re.search(f"^appsetd: error: the cluster: .*{cause}", done.stderr, re.MULTILINE)


def test_the_budget_has_the_controllers_count_hold_and_token(ns, controller, preview):
    def web(names, **annotations):
        return appset("web", list_generator(*names),
                      annotations={"appsetd/max-deletions": "2", **annotations})

    def shrink(names):
        ns.patch("ApplicationSet", "web", {"spec": web(names)["spec"]})

    ns.create(web("abcde"))
    ns.wait_for_apps(*"abcde")
    assert preview(web("abc")).names("delete") == ["d", "e"]
    shrink("abc")
    ns.wait_for_apps(*"abc")

    plan = preview(web("ab"))
    assert (plan.code, plan.names("delete", "held")) == (1, ["c"])
    shrink("ab")
    message = ns.wait_for_condition("web", "DeletionsHeld")["message"]
    assert plan.sets["web"]["notes"] == [message]
    assert preview(web("ab", **{"appsetd/approve-deletions": message.split("=")[-1]})).names(
        "delete") == ["c"]

    # Deletions of long ago count only if a hold has stopped the clock since.
    controller.stop()
    ns.patch("ApplicationSet", "web",
             {"metadata": {"annotations": {"appsetd/recent-deletions": "1000000000:2"}}})
    assert preview().names("delete") == ["c"]
    hold = {**ns.conditions("web")["DeletionsHeld"], "lastTransitionTime": "2001-09-09T01:46:41Z"}
    ns.patch("ApplicationSet", "web", {"status": {"conditions": [hold]}}, "status")
    assert preview().names("delete", "held") == ["c"]


@pytest.mark.parametrize("how", [[], ["--server-side"]])
def test_annotations_outlast_an_apply_unless_an_apply_gave_them(cluster, ns, preview, how):
    plain = appset("web", list_generator("a"))
    suspend = {"metadata": {"annotations": {"appsetd/suspend": "true"}}}

    def apply(obj):
        cluster.kubectl("apply", "-n", ns.name, *how, "-f-", stdin=json.dumps(obj))

    apply(objects.merged(plain, suspend))
    assert preview(plain).names("create") == ["a"]
    apply(plain)
    assert preview().names("create") == ["a"]

    ns.patch("ApplicationSet", "web", suspend)
    plan = preview(plain)
    assert plan.sets["web"]["notes"] == ["the set keeps appsetd/suspend=true from the cluster"]
    apply(plain)
    assert plan.effects == preview().effects and plan.names("create", "withheld") == ["a"]


def test_projects_clusters_and_other_sets_are_the_clusters(ns, controller, preview):
    ns.create(objects.cluster_secret("eu"))
    by_name = {"spec": {"destination": {"server": None, "name": "{{.name}}"}}}
    ns.create(appset("owner", {"clusters": {}}, template=by_name))
    ns.wait_for_apps("eu", "in-cluster")
    controller.stop()

    plan = preview(appset("rival", list_generator("eu", "mars"), template=by_name))
    assert (plan.code, plan.effects, list(plan.sets)) == (2, [], ["rival"])
    assert 'belongs to "owner"' in plan.stderr and 'no cluster has the name "mars"' in plan.stderr
    assert preview(objects.cluster_secret("us")).names("create") == ["us"]
    ns.delete("Secret", "cluster-eu")
    assert preview().effect("eu")["workloads"] == "abandoned"


def test_only_the_namespaces_that_the_controller_is_given_are_compared(cluster, ns, preview):
    allowed, other = (Namespace(cluster, f"{ns.name}-{suffix}") for suffix in ("a", "no"))
    ns.grant(READ_ONLY[:1], everywhere=True)
    for namespace, name in (ns, "own"), (allowed, "team"), (other, "stranger"):
        namespace.create(appset(name, list_generator(name)))
    allowed.create(objects.application("team"))
    flags = [f"--applicationset-namespaces={ns.name}-[ab]", "--enable-scm-providers=false"]

    assert list(preview().sets) == ["own"]
    plan = preview(more=flags)
    assert (plan.code, plan.names("create"), plan.names("update")) == (1, ["own"], ["team"])
    assert plan.effect("team")["after"]["metadata"]["namespace"] == allowed.name

    plan = preview(*(objects.merged(appset(name, list_generator("new")),
                                    {"metadata": {"namespace": namespace.name}})
                     for namespace, name in ((allowed, "team"), (other, "stranger"))), more=flags)
    assert (plan.code, plan.names("create"), plan.sets["team"]["fate"]) == (2, ["new"], "kept")
    assert "the controller ignores this namespace" in plan.sets["stranger"]["errors"][0]


def test_a_base_takes_secrets_and_projects_from_the_cluster_but_no_applications(
        ns, preview, tmp_path):
    def web(env, **more):
        return appset("web", {"clusters": {"selector": {"matchLabels": {"env": env}}}}, **more)

    for name, env in ("eu", "prod"), ("us", "dev"):
        ns.create(objects.cluster_secret(name, labels={"env": env}))
    ns.create(objects.application("us"))
    (tmp_path / "base.json").write_text(json.dumps(web("prod")))
    flags = ["--live", "--base", tmp_path / "base.json"]

    plan = preview(web("dev"), more=flags)
    assert (plan.code, plan.stderr) == (1, NO_SETTINGS + "listing Deployments is forbidden: none\n")
    assert [(e["action"], e["name"]) for e in plan.effects] == [("delete", "eu"), ("create", "us")]

    # A Secret in a file stands in for the cluster's on its own side only.
    moved = objects.cluster_secret("us", labels={"env": "prod"})
    plan = preview(web("prod"), moved, more=flags)
    assert (plan.names("create"), plan.summary["unchanged"]) == (["us"], 1)

    plan = preview(web("prod", template={"spec": {"project": "absent"}}), more=flags)
    assert (plan.code, plan.effects) == (2, []) and '"absent"' in plan.stderr


def test_a_rollout_shows_the_sync_that_it_starts_first(ns, start_controller, preview):
    flags = ["--enable-progressive-syncs"]
    template = {"metadata": {"labels": {"env": "{{.name}}"}},
                "spec": {"syncPolicy": {"automated": {}}}}
    steps = [{"matchExpressions": [{"key": "env", "operator": "In", "values": [env]}]}
             for env in ("dev", "prod")]
    rolling = appset("web", list_generator("dev", "prod"), template=template,
                     strategy={"type": "RollingSync", "rollingSync": {"steps": steps}})
    plan = preview(rolling, more=flags)
    assert plan.effect("dev")["after"]["spec"]["syncPolicy"] == {"automated": {"enabled": False}}

    ns.create(rolling)
    owner = {**plan.effect("dev")["after"]["metadata"]["ownerReferences"][0],
             "uid": ns.get("ApplicationSet", "web")["metadata"]["uid"]}
    status = {"sync": {"status": "OutOfSync", "revision": "1"}, "health": {"status": "Missing"},
              "reconciledAt": "2100-01-01T00:00:00Z"}
    for effect in plan.effects:
        spec = effect["after"]["spec"]
        status["sync"]["comparedTo"] = {key: spec[key] for key in ("source", "destination")}
        ns.create(objects.merged(effect["after"],
                                 {"metadata": {"ownerReferences": [owner]}, "status": status}))
    assert preview(more=flags).names("sync") == ["dev"]

    controller = start_controller(*flags)
    wait.until(lambda: "operation" in ns.apps()["dev"], "the sync")
    controller.wait_until_quiet()
    assert [w.name for w in controller.writes("applications")] == ["dev"]
    assert preview(more=flags).code == 0

    steps.reverse()
    swapped = objects.merged(rolling, {"spec": {"strategy": {"rollingSync": {"steps": steps}}}})
    assert [(e["name"], e["stepBefore"], e["stepAfter"]) for e in sorted(
        preview(swapped, more=flags).effects, key=lambda e: e["name"])] == [
            ("dev", 1, 2), ("prod", 2, 1)]


def test_gates_and_dependencies_are_compared_with_those_of_the_cluster(ns, preview):
    def gated(name, soak, depends_on):
        annotations = {"appsetd/rollout": f"steps: [{{soak: {soak}}}]",
                       "appsetd/depends-on": depends_on}
        return appset(name, list_generator(), annotations=annotations,
                      strategy={"type": "RollingSync", "rollingSync": {"steps": [{}]}})

    def found(*given):
        return preview(*given, more=["--enable-progressive-syncs"])

    ns.create(gated("crds", "1h", ""))
    ns.create(gated("web", "1h", "crds"))
    assert (found().code, found(gated("web", "60m", "crds")).code) == (0, 0)
    assert [(g["before"], g.get("after"), g["loosened"])
            for g in found(gated("web", "5m", "")).sets["web"]["gates"]] == [
                ("1h", "5m", True), ("crds", None, True)]
    assert "in a circle: crds, web, crds" in found(gated("crds", "1h", "web")).stderr
    assert 'there is no ApplicationSet "dns"' in found(gated("web", "1h", "dns")).stderr
    assert found(gated("web", "1h", "dns"), gated("dns", "1h", "crds")).code == 1


@pytest.mark.our_crd
def test_a_set_whose_additions_are_hidden_is_an_error(ns, controller, preview):
    ns.create(appset("web", list_generator("a"), patches=[{"merge": V2}]))
    ns.wait_for_apps("a")
    controller.stop()
    assert preview().code == 0

    # The stamp of another spec with the same generation is what hiding leaves.
    stamp = ns.get("ApplicationSet", "web")["metadata"]["annotations"]["appsetd/additions"]
    ns.patch("ApplicationSet", "web",
             {"metadata": {"annotations": {"appsetd/additions": stamp.split(".")[0] + ".0"}}})
    plan = preview()
    assert (plan.code, plan.effects) == (2, []) and "are hidden" in plan.stderr


def test_nothing_to_compare_is_not_taken_for_no_difference(ns, preview, tmp_path):
    flags = connection(ns, tmp_path)
    for paths, message in ([], "holds no ApplicationSet"), (["-"], "holds no object"):
        done = appsetd("diff", *flags, *paths, input="")
        assert (done.returncode, done.stdout) == (2, "") and message in done.stderr

    elsewhere = objects.merged(appset("web", list_generator("a")), {"metadata": {"namespace": "x"}})
    plan = preview(elsewhere)
    assert plan.code == 2 and "the controller ignores this namespace" in plan.stderr
