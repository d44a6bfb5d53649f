"""`lint` against a real API server's validation."""
import json

from harness import corpus
from harness.api import ApiError
from harness.command import appsetd


def is_refused(ns, appset):
    try:
        ns.create(appset, dryRun="All")
    except ApiError as error:
        assert error.status in (400, 422), error
        return True
    return False


def test_lint_has_errors_of_form_for_exactly_the_real_sets_that_the_server_refuses(ns):
    sets = [json.loads(json.dumps(appset | {"metadata": {"name": f"s{i}"}}, default=str))
            for i, (_, appset) in enumerate(corpus.sets())]
    done = appsetd("lint", "-o", "json", "-", input="\n".join(f"--- {json.dumps(s)}" for s in sets))
    found = [f for f in json.loads(done.stdout) if f["check"] in ("wrong-type", "missing-field")]
    lines = {f["line"] for f in found if f["severity"] == "error"}
    stock_only = {f["line"] for f in found if "Argo CD's CRD refuses" in f["message"]}
    refused = {line for line, appset in enumerate(sets, 1) if is_refused(ns, appset)}

    assert lines and lines <= refused <= lines | stock_only
