"""Runs tests/cases/*.yaml; harness/cases.py describes their form."""
import json

import pytest

from harness import cases

pytestmark = pytest.mark.xdist_group("cases")


def exact(value):
    """Text in which true and 1 differ, as they do not in Python."""
    return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)


def at(value, path):
    for key in path.split("."):
        if isinstance(value, list):
            value = value[int(key)] if int(key) < len(value) else None
        elif value is not None:
            value = value.get(key)
    return value


def check_messages(expected, result):
    errors = expected.get("error", [])
    if not errors:
        assert result.errors == []
    for text in [errors] if isinstance(errors, str) else errors:
        assert text in "\n".join(result.errors)
    if expected.get("warnings") == []:
        assert result.warnings == []
    for text in expected.get("warnings", []):
        assert text in "\n".join(result.warnings)


@pytest.mark.parametrize("case", cases.load(), ids=lambda case: case.id)
def test_case(case):
    results = {output: cases.result_of(case, output) for output in case.outputs()}
    check_messages(case.data, results.get("json") or results["params"])

    if "want" in case.data:
        assert exact(results["params"].items) == exact(case.data["want"])
    if "applications" in case.data:
        applications, wanted = results["json"].items, case.data["applications"]
        assert len(applications) == len(wanted), [at(app, "metadata.name") for app in applications]
        found = [{path: at(app, path) for path in want} for app, want in zip(applications, wanted)]
        assert exact(found) == exact(wanted)
