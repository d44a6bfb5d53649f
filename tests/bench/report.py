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
    # Or another contestant, or another of appsetd's figures. With None the target is absolute.
    baseline: str | None = "reference"
    is_rate: bool = False  # More is better.
    ceiling: float = float("inf")  # For the figure itself.


MEASURES = [
    Measure("Peak memory", "MiB", "memory", 1 / 40, ceiling=MEMORY_CEILING_MIB),
    Measure("CPU from cold start to rest", "s", "start_cpu", 1 / 10),
    Measure("CPU to regenerate a set", "ms", "regenerate_cpu", 1 / 150),
    Measure("CPU for a status event", "ms", "event_cpu", 1 / 40),
    Measure("Cluster added to first write, p50", "ms", "added_p50", 1 / 20),
    Measure("Cluster added to first write, p99", "ms", "added_p99", 1 / 25),
    Measure("Applications created", "a second", "create_rate", 0.9, "bare", is_rate=True),
    Measure("Writes at rest", "", "rest_writes", 0, None),
    Measure("Quota for an unchanged poll", "", "poll_quota", 0, None),
    Measure("A small set's edit beside a huge one", "ms", "small_busy", 3, "small_idle"),
    Measure("Start CPU at ten times the size", "s", "start_cpu", 11, "tenth"),
    Measure("Start memory at ten times the size", "MiB", "start_memory", 11, "tenth"),
    Measure("CPU for a health event at ten times the size", "ms", "health_cpu", 2, "tenth"),
    Measure("CPU for a cluster's label at ten times the size", "ms", "label_cpu", 2, "tenth"),
    Measure("CPU for a cluster's unread annotation", "ms", "annotation_cpu", 10, None),
    Measure("Generator runs for an unrelated commit", "", "commit_runs", 0, None),
    Measure("Peak memory for 110 branches", "MiB", "branches_memory", 100, None),
    Measure("`appsetd status` for 1,000 sets", "s", "status_seconds", 1, None),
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
    if measure.baseline is None:
        baseline = 1
    elif measure.baseline == "reference":
        baseline = min(references.values(), default=None)
    else:
        baseline = values.get(measure.baseline, contestants["appsetd"].get(measure.baseline))
    if baseline is None and measure.baseline == "tenth":
        return None
    return Row(measure, shape, values["appsetd"], references, baseline)


def rows(figures):
    return [row for measure in MEASURES for shape, contestants in figures.items()
            if (row := _row(measure, shape, contestants))]


def number(value):
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio_text(ratio):
    return f"1/{number(1 / ratio)}" if 0 < ratio < 0.5 else number(ratio)


def _cells(row, references):
    measure = row.measure
    has_ratio = measure.baseline and row.baseline
    ratio = ratio_text(row.ratio) if has_ratio else "-"
    if has_ratio and measure.baseline != "reference":
        ratio += f" of {BASELINES[measure.baseline]} ({number(row.baseline)})"
    verdict = "not judged" if row.baseline is None else "met" if row.is_met else "**missed**"
    return [", ".join(filter(None, [measure.title, measure.unit])), row.shape, number(row.ours),
            *(number(row.references.get(name)) for name in references), ratio,
            ("≥ " if measure.is_rate else "≤ ") + ratio_text(measure.target), verdict]


def markdown(titles, lines):
    titles = list(titles)
    return "\n".join([f"| {' | '.join(titles)} |", "|---" * len(titles) + "|",
                      *(f"| {' | '.join(line)} |" for line in lines)])


def table(figures):
    ran = [name for name in REFERENCES if any(name in each for each in figures.values())]
    return markdown(["Measure", "Shape", "appsetd", *map(str.title, ran), "Ratio", "Target",
                     "Verdict"], (_cells(row, ran) for row in rows(figures)))


def samples(figures):
    """How many samples each latency rests on."""
    return ", ".join(f"{name} on {shape}: {found['added_samples']}"
                     for shape, contestants in figures.items()
                     for name, found in contestants.items() if "added_samples" in found)
