"""A namespace as an installation of Argo CD leaves it, with the controller's account."""
import secrets

from harness import objects, wait
from harness.api import Api
from harness.objects import rule

ACCOUNT = "argocd-applicationset-controller"
LEASE = "58ac56fa.applicationsets.argoproj.io"

# All that Argo CD grants its own controller.
REFERENCE_RULES = [
    rule("argoproj.io", "applications applicationsets applicationsets/finalizers",
         "get list watch create update patch delete"),
    rule("argoproj.io", "applicationsets/status", "get update patch"),
    rule("argoproj.io", "appprojects", "get list watch"),
    rule("", "secrets configmaps", "get list watch"),
    rule("", "events", "get list watch create patch"),
    rule("coordination.k8s.io", "leases", "create"),
    rule("coordination.k8s.io", "leases", "get update", resourceNames=[LEASE]),
]


class Namespace(Api):
    """The administrator's client for a new namespace."""

    def __init__(self, cluster, name=None):
        self.cluster = cluster
        self.name = name or f"test-{secrets.token_hex(5)}"
        super().__init__(cluster.api.server, cluster.api.ca_file, cluster.api.token, self.name)
        self.create(objects.resource("v1", "Namespace", self.name))

    def install_argocd(self, rules=REFERENCE_RULES):
        self.create(objects.project("default"))
        self.create(objects.config_map("argocd-cm", {}, objects.PART_OF_ARGOCD))
        self.create(objects.secret("argocd-secret", {"server.secretkey": secrets.token_hex(16)},
                                   objects.PART_OF_ARGOCD))
        self.create(objects.resource("v1", "ServiceAccount", ACCOUNT))
        self.grant(rules)
        return self

    def account(self, name=ACCOUNT):
        """A client with a new token of that ServiceAccount."""
        reply = self.request("POST", self.path("ServiceAccount", name, "token"),
                             {"spec": {"expirationSeconds": 86400}})
        return Api(self.server, self.ca_file, reply["status"]["token"], self.name)

    def grant(self, rules=REFERENCE_RULES, everywhere=False):
        """Gives the controller's account more rights, here or in the whole cluster."""
        rbac, kind = "rbac.authorization.k8s.io", "ClusterRole" if everywhere else "Role"
        name = f"{self.name}-{secrets.token_hex(3)}"
        self.create(objects.resource(f"{rbac}/v1", kind, name, rules=rules))
        self.create(objects.resource(
            f"{rbac}/v1", f"{kind}Binding", name,
            roleRef={"apiGroup": rbac, "kind": kind, "name": name},
            subjects=[{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": self.name}]))
        account = self.account()
        verb, resource, group = (rules[0][key][0] for key in ("verbs", "resources", "apiGroups"))
        wait.until(lambda: account.can(verb, resource, group, everywhere), "the rights to hold")

    def apps(self, terminating=False):
        """Applications by name. Nothing here removes Argo CD's finalizer, so a deleted Application
        stays terminating; it is left out unless asked for."""
        return {app["metadata"]["name"]: app for app in self.list("Application")
                if terminating or "deletionTimestamp" not in app["metadata"]}

    def wait_for_apps(self, *names):
        """Returns apps() once it has exactly these names."""
        def check():
            apps = self.apps()
            assert sorted(apps) == sorted(names), sorted(apps)
            return [apps]

        return wait.until(check, f"the Applications {sorted(names)}")[0]

    def finish_deletions(self):
        """Does Argo CD's part: lets every terminating Application go."""
        for name, app in self.apps(terminating=True).items():
            if "deletionTimestamp" in app["metadata"]:
                self.patch("Application", name, {"metadata": {"finalizers": None}})

    def status(self, set_name):
        return self.get("ApplicationSet", set_name).get("status", {})

    def conditions(self, set_name):
        return {c["type"]: c for c in self.status(set_name).get("conditions", [])}

    def wait_for_condition(self, set_name, type, status="True", message=""):
        """Returns the condition once it has that status and its message holds `message`."""
        def check():
            conditions = self.conditions(set_name)
            found = conditions.get(type, {})
            assert found.get("status") == status and message in found["message"], conditions
            return found

        return wait.until(check, f"{type}={status} {message!r} on {set_name}")
