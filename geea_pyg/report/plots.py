"""Line plots, as the coordinates that the page draws."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 48, 344, 12, 190
Series = Mapping[str, tuple[Sequence[float], Sequence[float]]]


@dataclass(frozen=True)
class Plot:
    """Ticks are (position, text). Lines are points by name."""

    title: str
    caption: str
    x_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[tuple[float, float]]]


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        marks = [number * step for number in range(first, max(last, first + 1) + 1)]
        self._low, self._start, self._scale = marks[0], start, (end - start) / (marks[-1] - marks[0])
        self.ticks = [(self(mark), f"{mark:,.7g}") for mark in marks]

    def __call__(self, value: float) -> float:
        return round(self._start + (value - self._low) * self._scale, 1)


def _plot(title: str, caption: str, x_label: str, series: Series) -> Plot:
    x = _Axis([0, *(value for xs, _ in series.values() for value in xs)], LEFT, RIGHT)
    y = _Axis([value for _, ys in series.values() for value in ys], BOTTOM, TOP)
    lines = {name: list(zip(map(x, xs), map(y, ys), strict=True)) for name, (xs, ys) in series.items()}
    return Plot(title, caption, x_label, x.ticks, y.ticks, lines)


def run_plots(run: Mapping[str, Any]) -> list[Plot]:
    """Those that the run has the figures for."""
    plots, curves = [], run.get("curves", {})
    if (curve := curves.get("precision")) and curve["links"]:
        series = {name: (curve["links"], curve[name]) for name in ("expected", "real") if name in curve}
        series["requested"] = ([0, curve["links"][-1]], [run["settings"]["min_precision"]] * 2)
        caption = "The precision of the likeliest so many links."
        plots.append(_plot("Precision against coverage", caption, "links", series))
    if curve := curves.get("reliability"):
        series = {"observed": (curve["claimed"], curve["observed"]), "ideal": ([0, 1], [0, 1])}
        caption = f"How often pairs are right, measured on the {curve['on']}."
        plots.append(_plot("Reliability", caption, "stated probability", series))
    history = run.get("training", {}).get("history", [])
    for title, names in (("Training loss", ["loss"]), ("Validation", ["hits@1", "mrr"])):
        if epochs := [epoch for epoch in history if names[0] in epoch]:
            series = {name: ([e["epoch"] for e in epochs], [e[name] for e in epochs]) for name in names}
            plots.append(_plot(title, f"Of the encoder {run['training']['model']}.", "epoch", series))
    return plots
