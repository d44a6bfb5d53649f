"""What a controller makes of many sets, in a form that compares across namespaces."""
import json

from harness import wait
from harness.api import ApiError
from harness.controller import Reference

# Else the reference takes minutes over a few hundred sets.
UNTHROTTLED = {"ARGOCD_K8S_CLIENT_QPS": "2000"}


def apply_all(ns, sets):
    """Returns the sets that the API server took, as it stores them."""
    stored = []
    for appset in sets:
        try:
            stored.append(ns.apply(appset))
        except ApiError as error:
            if error.status not in (400, 422):
                raise
    return stored


def essence(app):
    """The fields that a set decides."""
    metadata = {key: app["metadata"].get(key) for key in ("labels", "annotations", "finalizers")}
    return {"metadata": metadata, "spec": app["spec"], "operation": app.get("operation")}


def read(ns):
    """By set: its Applications, and the status and reason of each condition."""
    outcomes = {}
    for appset in ns.list("ApplicationSet"):
        conditions = appset.get("status", {}).get("conditions", [])
        outcomes[appset["metadata"]["name"]] = {
            "applications": {},
            "conditions": {c["type"]: f"{c['status']} {c['reason']}" for c in conditions}}
    for name, app in ns.apps().items():
        outcomes[app["metadata"]["ownerReferences"][0]["name"]]["applications"][name] = essence(app)
    return outcomes


def wait_for_rest(controller, sets):
    """Waits until a controller that started after the last change has dealt with that many sets."""
    def is_idle():
        if isinstance(controller, Reference):
            return (controller.metric("controller_runtime_reconcile_total") >= sets
                    and controller.metric("workqueue_depth") == 0
                    and controller.metric("controller_runtime_active_workers") == 0)
        return controller.metric("argocd_appset_reconcile_count") >= sets

    def is_at_rest():
        before = accepted_writes(controller)
        wait.stays(lambda: is_idle() and accepted_writes(controller) == before, True, 0.7)
        return True

    def has_reported():
        return all("conditions" in appset.get("status", {})
                   for appset in controller.namespace.list("ApplicationSet"))

    wait.until(has_reported, "conditions on every set", wait.TIMEOUT + sets)
    wait.until(is_at_rest, "the controller to come to rest", wait.TIMEOUT + sets)


def accepted_writes(controller):
    """To Applications. One that the server refuses is tried again without end."""
    return [write for write in controller.writes("applications") if write.code < 300]


def differences(wanted, seen, path=""):
    """A line for each place where two JSON values differ."""
    if isinstance(wanted, dict) and isinstance(seen, dict):
        return [line for key in sorted(wanted.keys() | seen.keys())
                for line in differences(wanted.get(key, "(absent)"), seen.get(key, "(absent)"),
                                        f"{path}/{key}")]
    texts = [json.dumps(value, sort_keys=True) for value in (wanted, seen)]
    return [] if texts[0] == texts[1] else [f"{path}: {texts[0]:.200} != {texts[1]:.200}"]


def wait_for(ns, wanted, is_excused=lambda name: False):
    """Fails, naming every difference, unless read(ns) becomes `wanted` for each set not excused."""
    def check():
        seen = read(ns)
        found = {name: differences(wanted[name], seen[name], name) for name in wanted}
        lines = [line for name, own in found.items() if own and not is_excused(name)
                 for line in own]
        assert not lines, "\n".join(["", *lines])
        return True

    wait.until(check, "the same outcomes", wait.TIMEOUT + len(wanted))
