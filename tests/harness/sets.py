"""Steps that tests of the controller take with a set."""
from harness.objects import list_generator

FINALIZER = "resources-finalizer.argocd.argoproj.io"


def set_rows(ns, name, *rows):
    ns.patch("ApplicationSet", name, {"spec": {"generators": [list_generator(*rows)]}})


def annotate(ns, name, key, value, kind="ApplicationSet"):
    ns.patch(kind, name, {"metadata": {"annotations": {f"appsetd/{key}": value}}})


def settle(ns, controller, name):
    """Waits until the set is up to date and nothing more is written; returns all writes."""
    ns.wait_for_condition(name, "ResourcesUpToDate")
    return controller.wait_until_quiet()
