"""A mutating admission webhook on loopback, which the real API server calls."""
import base64
import json

from harness import objects, wait
from harness.providers.server import StandIn, route

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


class Mutator(StandIn):
    """Within its `with`, applies a JSON patch to each Application that is written in `ns`."""

    def __init__(self, ns, patch):
        self.ns = ns
        self.patch = patch
        folder = ns.cluster.folder
        both = folder / f"{ns.name}.pem"
        both.write_text("".join((folder / f"apiserver.{e}").read_text() for e in ("crt", "key")))
        super().__init__(certificate=both)

    def authenticate(self, request):
        pass

    @route("POST", "/")
    def review(self, request):
        review = json.loads(request.body)
        review["response"] = {
            "uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch",
            "patch": base64.b64encode(json.dumps(self.patch).encode()).decode()}
        return review

    def _is_called(self):
        before = len(self.requests)
        self.ns.create(objects.application("probe"), dryRun="All")
        return len(self.requests) > before

    def __enter__(self):
        webhook = {
            "name": "mutator.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": f"{self.url}/",
                             "caBundle": base64.b64encode(self.ns.ca_file.read_bytes()).decode()},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.ns.name}},
            "rules": [{"apiGroups": ["argoproj.io"], "apiVersions": ["*"],
                       "resources": ["applications"], "operations": ["CREATE", "UPDATE"]}]}
        self.ns.request("POST", CONFIGURATIONS,
                        {"metadata": {"name": self.ns.name}, "webhooks": [webhook]})
        wait.until(self._is_called, "the webhook to be called")
        return self

    def __exit__(self, *exception):
        self.ns.request("DELETE", f"{CONFIGURATIONS}/{self.ns.name}")
        wait.until(lambda: not self._is_called(), "the webhook to be forgotten")
        self.stop()
