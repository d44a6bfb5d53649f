"""A small client of the Kubernetes API."""
import http.client
import json
import select
import ssl
import threading
from urllib.parse import urlencode, urlsplit

from harness import wait

ARGO = "/apis/argoproj.io/v1alpha1"
RBAC = "/apis/rbac.authorization.k8s.io/v1"

# Kind: its API's path, its plural, and whether it is namespaced.
KINDS = {
    "Application": (ARGO, "applications", True),
    "ApplicationSet": (ARGO, "applicationsets", True),
    "AppProject": (ARGO, "appprojects", True),
    "ClusterRole": (RBAC, "clusterroles", False),
    "ClusterRoleBinding": (RBAC, "clusterrolebindings", False),
    "ConfigMap": ("/api/v1", "configmaps", True),
    "CustomResourceDefinition": (
        "/apis/apiextensions.k8s.io/v1", "customresourcedefinitions", False),
    "Deployment": ("/apis/apps/v1", "deployments", True),
    "Event": ("/api/v1", "events", True),
    "Lease": ("/apis/coordination.k8s.io/v1", "leases", True),
    "Namespace": ("/api/v1", "namespaces", False),
    "Pod": ("/api/v1", "pods", True),
    "Role": (RBAC, "roles", True),
    "RoleBinding": (RBAC, "rolebindings", True),
    "Secret": ("/api/v1", "secrets", True),
    "ServiceAccount": ("/api/v1", "serviceaccounts", True),
}


class ApiError(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status


class Api:
    """Acts in one namespace, as one user. Keyword arguments of its methods are query parameters."""

    def __init__(self, server, ca_file, token, namespace="default"):
        self.server = server
        self.ca_file = ca_file
        self.token = token
        self.namespace = namespace
        self._local = threading.local()

    def _connection(self):
        connection = getattr(self._local, "connection", None)
        if connection is None:
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = self._local.connection = http.client.HTTPSConnection(
                urlsplit(self.server).netloc, context=context, timeout=wait.TIMEOUT)
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # The server hung up; the next request connects again.
        return connection

    def request(self, method, path, body=None, content_type="application/json", **query):
        """`body` is an object, or bytes to send as they are."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        connection = self._connection()
        try:
            connection.request(method, f"{path}?{urlencode(query)}", body, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        except BaseException:
            connection.close()
            raise
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if "json" in reply.getheader("Content-Type", "") else text

    def path(self, kind, *rest):
        prefix, plural, namespaced = KINDS[kind]
        scope = ["namespaces", self.namespace] if namespaced else []
        return "/".join([prefix, *scope, plural, *filter(None, rest)])

    def create(self, obj, **query):
        return self.request("POST", self.path(obj["kind"]), obj, **query)

    def get(self, kind, name):
        """None if there is no such object."""
        try:
            return self.request("GET", self.path(kind, name))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind, **query):
        return self.request("GET", self.path(kind), **query)["items"]

    def patch(self, kind, name, patch, subresource=None, **query):
        """A dict is a merge patch, and a list is a JSON patch."""
        flavour = "json" if isinstance(patch, list) else "merge"
        return self.request("PATCH", self.path(kind, name, subresource), patch,
                            f"application/{flavour}-patch+json", **query)

    def replace(self, obj, subresource=None, **query):
        path = self.path(obj["kind"], obj["metadata"]["name"], subresource)
        return self.request("PUT", path, obj, **query)

    def apply(self, obj):
        """Creates the object, or replaces the one of its name."""
        while live := self.get(obj["kind"], obj["metadata"]["name"]):
            version = {"resourceVersion": live["metadata"]["resourceVersion"]}
            try:
                return self.replace({**obj, "metadata": {**obj["metadata"], **version}})
            except ApiError as error:
                if error.status != 409:
                    raise
        return self.create(obj)

    def delete(self, kind, name, **query):
        return self.request("DELETE", self.path(kind, name), **query)

    def can(self, verb, resource, group="argoproj.io", everywhere=False):
        attributes = {"verb": verb, "resource": resource, "group": group,
                      "namespace": "" if everywhere else self.namespace}
        review = self.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                              {"spec": {"resourceAttributes": attributes}})
        return review["status"]["allowed"]

    def write_kubeconfig(self, path):
        path.write_text(json.dumps({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": {
                "server": self.server, "certificate-authority": str(self.ca_file)}}],
            "users": [{"name": "local", "user": {"token": self.token}}],
            "contexts": [{"name": "local", "context": {
                "cluster": "local", "user": "local", "namespace": self.namespace}}],
            "current-context": "local",
        }))
        return path
