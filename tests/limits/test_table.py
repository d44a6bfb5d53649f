"""docs/limits.md and the trials list the same limits."""
import importlib
import re
from pathlib import Path

from harness import paths
from limits.table import TRIED


def test_each_row_has_a_trial_and_each_trial_one_row():
    for module in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(f"limits.{module.stem}")
    tables = re.findall(r"^\| What \| Limit \|\n.*\n((?:\|.*\n)+)",
                        (paths.ROOT / "docs/limits.md").read_text(), re.MULTILINE)
    rows = re.findall(r"^\| (.+?) \|", "".join(tables), re.MULTILINE)

    assert [row for row in rows if not row.startswith(tuple(TRIED))] == []
    assert [start for start in TRIED if sum(row.startswith(start) for row in rows) != 1] == []
