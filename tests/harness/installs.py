"""The manifests and the chart, as lists of objects."""
import json
import subprocess

from harness import objects, paths

CHART = paths.MANIFESTS / "chart"


def run(name, *arguments, stdin=None):
    done = subprocess.run([paths.program(name), *map(str, arguments)], input=stdin,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def kustomized(folder):
    return objects.parse(run("kubectl", "kustomize", folder))


def charted(**values):
    return objects.parse(run("helm", "template", "appsetd", CHART, "--namespace=argocd",
                             "--values=-", stdin=json.dumps(values)))


def one(kind, documents):
    [found] = [document for document in documents if document["kind"] == kind]
    return found


def pod_of(documents):
    return one("Deployment", documents)["spec"]["template"]["spec"]
