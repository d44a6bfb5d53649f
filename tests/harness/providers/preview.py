"""Runs `appsetd render` on one set that reads a stand-in."""
import json
import os
import subprocess

from harness import objects, paths
from harness.providers import samples
from harness.providers.server import TOKEN

SET_NAME = "preview"


def _render(server, generators, beside=(), secret=None, flags=(), env=None, **spec):
    documents = [objects.appset(SET_NAME, *generators, **spec), secret or samples.token_secret(),
                 *beside]
    # The caller's own tokens, proxies and AWS settings must not reach the binary.
    sanitizers = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    result = subprocess.run(
        [paths.appsetd(), "render", "-o", "params", *flags, "-"], capture_output=True, text=True,
        input=json.dumps({"apiVersion": "v1", "kind": "List", "items": documents}), timeout=120,
        env={**sanitizers, **server.environment(), **(env or {})})
    assert TOKEN not in result.stdout + result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def rows(server, *generators, **options):
    """The parameters of each row. `beside` holds more objects; other options go in the spec."""
    result = _render(server, generators, **options)
    assert result.returncode == 0, result.stderr
    return [json.loads(line)["params"] for line in result.stdout.splitlines()]


def failure(server, *generators, **options):
    """The message of a set that must fail, and give no row."""
    result = _render(server, generators, **options)
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    return result.stderr


def column(found, *keys):
    """Each row's value of one key, or a tuple for several."""
    return [row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys) for row in found]
