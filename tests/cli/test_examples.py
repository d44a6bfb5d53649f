"""examples/, through `render` and `lint`."""
import os
import subprocess

import pytest

from harness import examples, objects


def run(appsetd, *arguments, **env):
    result = subprocess.run([appsetd, *arguments], env={**os.environ, **env}, text=True,
                            capture_output=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("name", examples.NAMES)
def test_example_renders_as_expected(appsetd, name):
    assert objects.parse(run(appsetd, "render", examples.path(name))) == examples.expected(name)


@pytest.mark.parametrize("flags, revision", [([], "main"), (["--allowed-env=TARGET_*"], "v2.4.1")])
def test_the_environment_counts_only_where_allowed(appsetd, flags, revision):
    output = run(appsetd, "render", *flags, examples.path("variables"), TARGET_REVISION="v2.4.1")
    assert {app["spec"]["source"]["targetRevision"] for app in objects.parse(output)} == {revision}
