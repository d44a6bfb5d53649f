"""Our ApplicationSet CRDs on a real API server."""
import pytest

from harness import corpus, objects, wait
from harness.api import ApiError
from harness.cluster import OUR_CRD, STOCK_CRD
from harness.namespace import Namespace
from harness.paths import MANIFESTS

pytestmark = pytest.mark.xdist_group("crds")

MINIMAL_CRD = MANIFESTS / "crds/minimal/applicationset.yaml"
ROWS = objects.list_generator("a")
KEYED = {"spec": {"{{ .top }}": {"x": 1}, "source": {"helm": {"parameters": [{"{{ .k }}": "v"}]}},
                  "syncPolicy": {"{{ .key }}": {"prune": "{{ .prune }}"}}}}
WITH_ADDITIONS = objects.appset(
    "additions",
    {"list": {"elements": [], "template": KEYED}},
    {"matrix": {"generators": [ROWS, ROWS, {"merge": {"generators": [{"matrix": {}}]}}]}},
    template=KEYED,
    patches=[{"when": "{{ .x }}", "selector": {"matchLabels": {"a": "b"}}, "merge": "spec: {}"},
             {"merge": {"spec": {"info": None}}},
             {"ops": [{"op": "add", "path": "/spec/x", "value": None}, {"{{ .k }}": "v"}]}])


def stored(ns, appset, **query):
    """The spec as the server would store it, or None if it refuses the set."""
    try:
        return ns.create(appset, dryRun="All", **query)["spec"]
    except ApiError as error:
        assert error.status in (400, 422), error
        return None


def crd_in_force(ns):
    spec = stored(ns, objects.appset("probe", ROWS, patches=[], unknown=1))
    return MINIMAL_CRD if "unknown" in spec else OUR_CRD if "patches" in spec else STOCK_CRD


def switch(ns, crd):
    """Ours go in by plain client-side apply, which the stock one is too large for."""
    if crd == STOCK_CRD:
        ns.cluster.install_crds(crd)
    else:
        ns.cluster.kubectl("apply", "-f", crd)
        wait.until(lambda: ns.cluster.kubectl("get", "appsets", check=False).returncode == 0)
    wait.until_equal(lambda: crd_in_force(ns), crd)


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.fixture(scope="module")
def ns(private_cluster):
    return Namespace(private_cluster(crds=[]))


def test_corpus_sets_survive_the_change_from_the_stock_crd(ns):
    sets = [{**appset, "metadata": {"name": f"set-{i}"}}
            for i, (_, appset) in enumerate(corpus.sets())]
    switch(ns, STOCK_CRD)
    accepted = [appset for appset in sets if stored(ns, appset)]
    before = {s["metadata"]["name"]: ns.create(s)["spec"] for s in accepted}
    assert len(before) >= 90

    for crd in (OUR_CRD, MINIMAL_CRD):
        switch(ns, crd)
        for appset in accepted:
            name = appset["metadata"]["name"]
            touched = ns.patch("ApplicationSet", name, {"metadata": {"labels": {"a": "b"}}})
            assert touched["spec"] == before[name]
            assert holds(stored(ns, {**appset, "metadata": {"name": "again"}}), before[name])


def test_minimal_crd_keeps_our_additions(ns):
    switch(ns, MINIMAL_CRD)
    assert stored(ns, WITH_ADDITIONS, fieldValidation="Strict") == WITH_ADDITIONS["spec"]


class TestFullCrd:
    @pytest.fixture(scope="class", autouse=True)
    def full_crd(self, ns):
        switch(ns, OUR_CRD)

    def test_keeps_our_additions(self, ns):
        assert stored(ns, WITH_ADDITIONS, fieldValidation="Strict") == WITH_ADDITIONS["spec"]

    @pytest.mark.parametrize("spec", [
        {"goTemplate": "true"},
        {"template": {"spec": {"syncPolicy": {"automated": {"prune": "{{ .prune }}"}}}}},
        {"template": {"metadata": {"labels": {"a": 1}}}},
        {"generators": [{"git": {"repoURL": "r", "revision": "r", "template": {
            "spec": {"sources": [{"helm": {"valueFiles": "one"}}]}}}}]},
        {"generators": [{"matrix": {"generators": [{"plugin": {"configMapRef": "name"}}]}}]},
        {"syncPolicy": {"applicationsSync": "never"}},
    ])
    def test_refuses_what_go_clients_cannot_decode(self, ns, spec):
        assert stored(ns, objects.merged(objects.appset("s", ROWS), {"spec": spec})) is None

    def test_takes_any_condition_and_shows_columns(self, ns):
        condition = {"type": "Anything", "status": "True", "reason": "R", "message": "m"}
        status = {"conditions": [condition], "resourcesCount": 7, "health": {"status": "Healthy"}}
        ns.create(objects.appset("shown", ROWS))
        assert ns.patch("ApplicationSet", "shown", {"status": status}, "status")["status"] == status

        table = ns.cluster.kubectl("get", "-n", ns.name, "appset", "shown").stdout.split()
        assert table[:7] == ["NAME", "HEALTH", "APPLICATIONS", "AGE", "shown", "Healthy", "7"]

    @pytest.mark.parametrize("path, text", [
        ("spec.patches.when", "gives true"),
        ("spec.generators.pullRequest.github.labels", "must all have"),
        ("spec.template.spec.source.helm.valuesObject", "Inline values"),
    ])
    def test_explains_fields(self, ns, path, text):
        wait.until(lambda: text in ns.cluster.kubectl("explain", f"appset.{path}").stdout, text)
