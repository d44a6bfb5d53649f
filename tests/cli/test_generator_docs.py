"""In docs/generators.md, a block of generators that is followed by JSON gives those rows."""
import json
import re

import pytest

from harness import objects, paths
from harness.command import render

TEXT = (paths.ROOT / "docs/generators.md").read_text()
OBJECTS = re.findall(r"```yaml\n(apiVersion:[^`]*)```", TEXT)
EXAMPLES = re.findall(r"```yaml\n(generators:[^`]*)```\s*```json\n([^`]*)```", TEXT)


@pytest.mark.parametrize("generators, rows", EXAMPLES,
                         ids=[text.split()[2] for text, _ in EXAMPLES])
def test_example_gives_the_rows_shown(generators, rows):
    appset = objects.appset("example", *objects.parse(generators)[0]["generators"])
    done = render("-o", "params", "-", input="---\n".join([*OBJECTS, json.dumps(appset)]))

    assert (done.returncode, done.stderr) == (0, "")
    assert [json.loads(line)["params"] for line in done.stdout.splitlines()] == [
        json.loads(row) for row in re.split(r"\n(?={)", rows)]


def test_the_examples_are_found():
    assert len(EXAMPLES) >= 6
