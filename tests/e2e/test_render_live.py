"""`appsetd render` beside a real API server."""
import json

import pytest

from harness import objects, ports
from harness.command import render

SET = objects.appset("fleet", {"clusters": {"selector": {"matchLabels": {"env": "prod"}}}})


@pytest.fixture
def live(ns, tmp_path):
    """The flags that read the namespace with the controller's own rights."""
    ns.account().write_kubeconfig(tmp_path / "kubeconfig")
    return ["--live", "--kubeconfig", tmp_path / "kubeconfig", "-n", ns.name]


def test_live_reads_what_the_files_lack_and_writes_nothing(ns, live):
    for name in ("eu", "us"):
        ns.create(objects.cluster_secret(name, labels={"env": "prod"}))
    files = [SET, objects.cluster_secret("us", labels={"env": "dev"}),
             objects.cluster_secret("new", labels={"env": "prod"})]
    done = render(*live, "-o", "name", "-", input=json.dumps(files))

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split() == [f"{ns.name}/eu", f"{ns.name}/new"]
    assert not ns.apps()


def test_live_looks_up_projects_and_destinations(ns, live):
    rows = objects.list_generator(
        {"name": "good", "project": "default", "cluster": "in-cluster"},
        {"name": "no-project", "project": "absent", "cluster": "in-cluster"},
        {"name": "no-cluster", "project": "default", "cluster": "absent"})
    spec = {"project": "{{.project}}", "destination": {"server": None, "name": "{{.cluster}}"}}
    text = json.dumps(objects.appset("placed", rows, template={"spec": spec}))
    done = render(*live, "-o", "name", "-", input=text)

    assert (done.returncode, done.stdout) == (1, f"{ns.name}/good\n")
    assert "row 2 (name=no-project, cluster=in-cluster): spec.project: " in done.stderr
    assert "row 3 (name=no-cluster, cluster=absent): spec.destination: " in done.stderr
    assert len(render("-o", "name", "-", input=text).stdout.split()) == 3


def test_the_output_of_kubectl_get_is_read(cluster, ns):
    ns.create(objects.cluster_secret("eu", labels={"env": "prod"}))
    ns.create(SET)
    text = cluster.kubectl("get", "-n", ns.name, "applicationsets,secrets", "-o", "yaml").stdout
    done = render("-n", ns.name, "-o", "name", "-", input=text)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{ns.name}/eu\n", "")


def test_a_cluster_that_does_not_answer_is_unreadable_input(live):
    nobody = f"https://127.0.0.1:{ports.free_port()}"
    done = render(*live, "--server", nobody, "-", input=json.dumps(SET))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("appsetd: error: the cluster: ")
