"""appsetd/helm-parameters-as-values, judged by what real Helm makes of the rendered source."""
import json
import random
import re
import subprocess

import pytest
import yaml

from harness import command, objects, paths

ANNOTATION = "appsetd/helm-parameters-as-values"
BUILD_VARIABLES = {"ARGOCD_APP_NAME": "web", "$": "$"}
IMAGE_UPDATER_FILE = {
    "helm": {"parameters": [{"name": "image.tag", "value": "1.5.0", "forcestring": True}]}}

# `typed` shows Go's types too, so that 1 as an integer differs from 1 as a float.
CHART = {
    "Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
    "values.yaml": "{replicas: 1, image: {tag: latest}, debug: true}",
    "prod.yaml": "{hosts: [{host: a, port: 80}, {host: b}]}",
    "templates/values.yaml": """
apiVersion: v1
kind: ConfigMap
metadata: {name: values}
data:
  json: {{ toJson .Values | toJson }}
  typed: {{ define "typed" }}{{ if or (kindIs "map" .) (kindIs "slice" .) -}}
    ({{ range $k, $v := . }}{{ $k }}={{ include "typed" $v }} {{ end }})
    {{- else }}{{ printf "%T %v" . . }}{{ end }}{{ end }}{{ include "typed" .Values | toJson }}
""",
}


def set_argument(parameter):
    """Argo CD expands build variables, then escapes commas in anything but a {list}."""
    value = re.sub(r"\$(\$|\w+)", lambda m: BUILD_VARIABLES.get(m[1], ""),
                   parameter.get("value", ""))
    if not (value.startswith("{") and value.endswith("}")):
        value = re.sub(r"(?<!\\),", r"\\,", value)
    return f"{parameter['name']}={value}"


class RepoServer:
    """Calls `helm template` as Argo CD's repo-server does."""

    def __init__(self, folder):
        self.folder = folder
        self.chart = folder / "web"
        for name, text in CHART.items():
            (self.chart / name).parent.mkdir(parents=True, exist_ok=True)
            (self.chart / name).write_text(text)

    def commit_override(self, app_name, source):
        (self.chart / f".argocd-source-{app_name}.yaml").write_text(yaml.safe_dump(source))

    def source_of(self, app):
        source = app["spec"]["source"]
        override = self.chart / f".argocd-source-{app['metadata']['name']}.yaml"
        return objects.merged(source, objects.load(override)[0]) if override.exists() else source

    def manifest(self, app):
        helm = self.source_of(app).get("helm", {})
        arguments = ["template", ".", "--name-template", app["metadata"]["name"]]
        last = {(bool(p.get("forceString") or p.get("forcestring")), p["name"]): p
                for p in helm.get("parameters", [])}
        # Argo CD's order is random. It matters only to empty values in lists, which go last here.
        for (is_string, _), parameter in sorted(last.items(), key=lambda i: "value" not in i[1]):
            arguments += ["--set-string" if is_string else "--set", set_argument(parameter)]
        inline = self.folder / "inline.yaml"
        inline.write_text(json.dumps(helm["valuesObject"]) if "valuesObject" in helm
                          else helm.get("values", ""))
        for file in [*helm.get("valueFiles", []), inline]:
            arguments += ["--values", file]
        output = subprocess.run([paths.program("helm"), *arguments], cwd=self.chart, check=True,
                                env={"HOME": self.folder}, stdout=subprocess.PIPE).stdout
        return objects.parse(output)[0]["data"]

    def values(self, app):
        return json.loads(self.manifest(app)["json"])


@pytest.fixture
def repo_server(tmp_path):
    return RepoServer(tmp_path)


def render(appset):
    """The last Application, and the warnings."""
    result = command.render("-o", "json", "-", input=json.dumps(appset), check=True)
    return json.loads(result.stdout)["items"][-1], result.stderr


def render_helm(helm, annotation):
    return render(objects.appset("s", objects.list_generator("web"), goTemplate=False,
                                 annotations={ANNOTATION: annotation},
                                 template={"metadata": {"name": "web"},
                                           "spec": {"source": {"helm": helm}}}))


def parameters(by_name):
    return [{"name": name, "value": value} for name, value in by_name.items()]


def test_a_parameter_added_to_the_set_passes_image_updaters_file_only_when_carried(repo_server):
    appset = objects.load(paths.ROOT / "examples/image-updater.yaml")[0]
    appset["spec"]["template"]["spec"]["source"]["helm"]["parameters"] += parameters({"new": "x"})
    plain = objects.merged(appset, {"metadata": {"annotations": None}})
    repo_server.commit_override("web-prod", IMAGE_UPDATER_FILE)

    assert repo_server.values(render(plain)[0]) == {
        "image": {"tag": "1.5.0"}, "replicas": 1, "debug": True}
    assert repo_server.values(render(appset)[0]) == {
        "image": {"tag": "1.5.0"}, "replicas": 4, "debug": True,
        "ingress": {"host": "prod.example.com"}, "new": "x"}


def test_carried_values_are_what_helm_makes_of_the_parameters(repo_server):
    app, warnings = render_helm({
        "values": "kept: {a: 1}\nlist: [{x: 1}, 2]",
        "parameters": parameters({
            "kept.b": "2", "list[0].y": "TRUE", "list[3]": "-4", "grid[1][0]": "007",
            r"notes.example\.com/a": "a,b", "price": "$$5 $", "items": "{1,a,false}", "none": "{}",
            "empty": "", "float": "1.5", "huge": "9" * 20, "equation": "a=b", "slash": r"a\,b\c",
            "debug": "null",
        }) + [{"name": "text", "value": "{1,true}", "forceString": True}],
    }, "true")
    as_parameters = repo_server.values(app)
    repo_server.commit_override("web", {"helm": {"parameters": []}})

    assert warnings == ""
    assert as_parameters["list"] == [{"x": 1, "y": True}, 2, None, -4]
    assert repo_server.values(app) == as_parameters


def test_an_indexed_name_replaces_a_value_files_list_only_with_all(repo_server):
    helm = {"valueFiles": ["prod.yaml"], "parameters": parameters({"hosts[0].host": "c"})}
    careful, warnings = render_helm(helm, "true")
    forced, _ = render_helm(helm, "all")

    assert '"hosts[0].host" is not carried' in warnings
    assert repo_server.values(careful)["hosts"] == [{"host": "c", "port": 80}, {"host": "b"}]
    repo_server.commit_override("web", IMAGE_UPDATER_FILE)
    assert repo_server.values(forced)["hosts"] == [{"host": "c"}]


def random_helm(rng):
    """Each group of parameters has a top-level key of its own, so that Helm refuses none."""
    values = ["", "0", "012", "-3", "1234567", "True", "null", "a,b", "{1,b}", "{}", "é: #",
              "$ARGOCD_APP_NAME", "$$x", "\\", "1e3", "yes"]
    groups = [["{}"], ["{}.a", "{}.b.c"], [r"{}\.x"], ["{}[0]", "{}[2]"], ["{}[1].a", "{}[1].b"],
              ["{}[0][1]"], ["{}.a[0].b"], ["{}", "{}"]]
    helm = {"parameters": parameters({"hosts[1].port": "443", "both.a": "1", "env[0].a": ""})}
    for i in range(25):
        helm["parameters"] += [
            {"name": name.format(f"k{i}"), "value": rng.choice(values),
             "forceString": rng.random() < 0.3} for name in rng.choice(groups)]
    helm["parameters"] += [{"name": name, "value": "x", "forceString": True}
                           for name in ("both", "env[0].b")]
    inline = rng.choice([{}, {"big": 1234567, "hosts": [{"host": "inline"}]}])
    helm.update(rng.choice([{"values": yaml.safe_dump(inline)}, {"valuesObject": inline}]))
    return {**helm, **rng.choice([{}, {"valueFiles": ["prod.yaml"]}])}


@pytest.mark.parametrize("seed", range(3))
def test_with_no_override_file_the_manifests_do_not_change(repo_server, seed):
    helm = random_helm(random.Random(seed))
    plain, carried = render_helm(helm, "false")[0], render_helm(helm, "true")[0]

    assert len(carried["spec"]["source"]["helm"]["valuesObject"]) > 5
    assert repo_server.manifest(carried) == repo_server.manifest(plain)
