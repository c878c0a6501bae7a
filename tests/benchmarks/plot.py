"""The CPU figures as a picture."""

from statistics import median

from matplotlib.figure import Figure

from .contender import FLOOR, STOCK

_GREYS = {STOCK: "#6b7280", FLOOR: "#c9ced6"}
_OURS = "#2b7bba"


def plot(panels, path):
    """`panels` maps a title to each daemon's microseconds in each round."""
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    for axes, (title, rounds) in zip(figure.subplots(2, 2).flat, panels.items()):
        for row, (name, values) in enumerate(rounds.items()):
            axes.barh(name, median(values), color=_GREYS.get(name, _OURS))
            axes.plot(values, [row] * len(values), "|", color="black", markersize=5, alpha=0.6)
        axes.set_title(title, loc="left", fontsize=11)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("µs of CPU per handoff (bar: median; ticks: rounds)", fontsize=10)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
