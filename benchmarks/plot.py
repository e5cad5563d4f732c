"""Draws conversion times: a row for each network, and a mark for each converter."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

MARKS = {"cp": ("|", "black"), "lowering": ("o", "tab:blue")}
MARKS |= {"tico": ("s", "tab:orange"), "litert-torch": ("^", "tab:green"), "executorch": ("D", "tab:red")}


def plot_times(seconds: dict[str, dict[str, float]], path: Path) -> None:
    networks = sorted(seconds, key=lambda network: seconds[network]["cp"], reverse=True)
    figure = Figure(figsize=(8, 1.3 + 0.25 * len(networks)), layout="constrained")
    axes = figure.subplots()
    for subject, (marker, colour) in MARKS.items():
        rows = [row for row, network in enumerate(networks) if subject in seconds[network]]
        if rows:
            times = [seconds[networks[row]][subject] for row in rows]
            axes.scatter(times, rows, marker=marker, color=colour, label=subject, zorder=3 if subject == "cp" else 2)
    axes.set_yticks(range(len(networks)), networks)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g} s")
    axes.set_xlabel("time of the whole process; for lowering, on its slowest target")
    axes.grid(color="0.92")
    figure.legend(loc="outside upper center", ncols=len(MARKS), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lowering"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
