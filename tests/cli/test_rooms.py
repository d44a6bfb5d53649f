"""Includes point down the table of rooms in docs/architecture.md, never up."""
import re

from harness import paths


def test_includes_point_down():
    document = (paths.ROOT / "docs/architecture.md").read_text()
    rooms = re.findall(r"^\| `(\w+)/` \|", document, re.MULTILINE)
    assert (rooms[0], rooms[-1]) == ("cli", "support")

    upward = [
        f"{file.relative_to(paths.ROOT)} includes {header}"
        for level, room in enumerate(rooms) for file in (paths.ROOT / room).rglob("*.[ch]")
        for header in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
        if header.split("/")[0] not in rooms[level:]]
    assert upward == []
