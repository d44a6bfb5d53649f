"""What ties a trial to its row of docs/limits.md. A row is named by the start of its first cell."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pytest

from harness import objects
from limits.caps import CPU_SECONDS, MEMORY_MIB

TRIED = set()  # Filled as the test modules are imported.

BYSTANDER = objects.appset("bystander", objects.list_generator("bystander"))
DROP_ALL = {"selector": {"matchLabels": {"no-row": "has-this"}}}


def tries(row):
    """Marks a test as a trial of that row."""
    TRIED.add(row)
    return lambda test: test


@dataclass
class Bound:
    """A limit that `render` shows. make(size) gives the input, as Commands.write() takes it."""
    row: str
    make: Callable
    inside: int | None  # A size that works; None where that is dear, or another limit comes first.
    past: Sequence[int]  # A size just past the limit, and then any bombs.
    message: str
    mib: int = MEMORY_MIB
    seconds: int = CPU_SECONDS
    flags: Sequence[str] = ()
    status: int = 1  # Past the limit: 0 with a warning, or 2 if the whole input is refused.
    slow: bool = False

    def check(self, commands, size, *surroundings):
        done = commands.render(self.make(size, *surroundings), *self.flags,
                               commands.write("bystander.yaml", BYSTANDER),
                               mib=self.mib, seconds=self.seconds)
        if size == self.inside:
            assert (done.returncode, done.stderr[:2000]) == (0, "")
            return
        assert self.message in done.stderr, done.stderr[:2000]
        assert done.returncode == self.status
        if self.status == 1:
            assert done.stdout.split() == ["argocd/bystander"]


def each_size(*bounds):
    """Runs a test for each `bound` and `size`."""
    TRIED.update(bound.row for bound in bounds)
    return pytest.mark.parametrize("bound, size", [
        pytest.param(bound, size, id=f"{bound.make.__name__}-{size}",
                     marks=[pytest.mark.slow] if bound.slow else [])
        for bound in bounds for size in (bound.inside, *bound.past) if size is not None])


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)
