"""examples/, through `render`."""
import pytest

from harness import command, examples, objects


def render(*arguments, **env):
    result = command.render(*arguments, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    return objects.parse(result.stdout)


@pytest.mark.parametrize("name", examples.NAMES)
def test_example_renders_as_expected(name):
    assert render(examples.path(name)) == examples.expected(name)


@pytest.mark.parametrize("flags, revision", [([], "main"), (["--allowed-env=TARGET_*"], "v2.4.1")])
def test_the_environment_counts_only_where_allowed(flags, revision):
    apps = render(*flags, examples.path("variables"), TARGET_REVISION="v2.4.1")
    assert {app["spec"]["source"]["targetRevision"] for app in apps} == {revision}
