"""Holds the figures to their targets. `figures` is {shape: {contestant: {name: value}}}."""
from dataclasses import dataclass

REFERENCES = ["shipped", "tuned"]
MEMORY_CEILING_MIB = 48


@dataclass
class Measure:
    title: str
    unit: str
    figure: str
    target: float  # For appsetd's figure divided by the baseline's.
    baseline: str = "reference"  # Or another contestant, or another of appsetd's figures.
    is_rate: bool = False  # More is better.
    ceiling: float = float("inf")  # For the figure itself.


MEASURES = [
    Measure("Peak memory", "MiB", "memory", 1 / 20, ceiling=MEMORY_CEILING_MIB),
    Measure("CPU from cold start to rest", "s", "start_cpu", 1 / 10),
    Measure("CPU to regenerate a set", "ms", "regenerate_cpu", 1 / 100),
    Measure("CPU for a status event", "ms", "event_cpu", 1 / 10),
    Measure("Cluster added to first write, p50", "ms", "added_p50", 1 / 20),
    Measure("Cluster added to first write, p99", "ms", "added_p99", 1 / 20),
    Measure("Applications created", "a second", "create_rate", 0.9, "bare", is_rate=True),
    Measure("Writes at rest", "", "rest_writes", 0),
    Measure("Quota for an unchanged poll", "", "poll_quota", 0),
    Measure("A small set's edit beside a huge one", "ms", "small_busy", 3, "small_idle"),
    Measure("Start CPU at ten times the size", "s", "start_cpu", 11, "tenth"),
    Measure("Start memory at ten times the size", "MiB", "start_memory", 11, "tenth"),
]
BASELINES = {"reference": "reference", "bare": "bare writer", "small_idle": "idle",
             "tenth": "a tenth"}


@dataclass
class Row:
    measure: Measure
    shape: str
    ours: float
    references: dict
    baseline: float

    @property
    def ratio(self):
        return self.ours / self.baseline

    @property
    def is_met(self):
        if self.measure.is_rate:
            return self.ratio >= self.measure.target
        return self.ours <= min(self.measure.target * self.baseline, self.measure.ceiling)


def _row(measure, shape, contestants):
    values = {name: found[measure.figure] for name, found in contestants.items()
              if measure.figure in found}
    if "appsetd" not in values:
        return None
    references = {name: values[name] for name in REFERENCES
                  if name in values and measure.baseline != "tenth"}
    if measure.baseline == "reference":
        baseline = min(references.values(), default=None)
    else:
        baseline = values.get(measure.baseline, contestants["appsetd"].get(measure.baseline))
    if baseline is None and measure.baseline == "tenth":
        return None
    return Row(measure, shape, values["appsetd"], references,
               baseline if measure.target else 0)


def rows(figures):
    return [row for measure in MEASURES for shape, contestants in figures.items()
            if (row := _row(measure, shape, contestants))]


def number(value):
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio_text(ratio):
    return f"1/{number(1 / ratio)}" if 0 < ratio < 0.5 else number(ratio)


def _cells(row):
    measure = row.measure
    ratio = ratio_text(row.ratio) if row.baseline else "-"
    if row.baseline and measure.baseline != "reference":
        ratio += f" of {BASELINES[measure.baseline]} ({number(row.baseline)})"
    verdict = "not judged" if row.baseline is None else "met" if row.is_met else "**missed**"
    return [", ".join(filter(None, [measure.title, measure.unit])), row.shape, number(row.ours),
            *(number(row.references.get(name)) for name in REFERENCES), ratio,
            ("≥ " if measure.is_rate else "≤ ") + ratio_text(measure.target), verdict]


def table(figures):
    """As Markdown."""
    lines = [["Measure", "Shape", "appsetd", "Shipped", "Tuned", "Ratio", "Target", "Verdict"],
             *map(_cells, rows(figures))]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
