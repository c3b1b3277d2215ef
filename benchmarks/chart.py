"""Draws the comparison with the rivals."""

from matplotlib.figure import Figure

from benchmarks.figures import median

COLOURS = {"Council": "#2563eb", "Floor": "#d4d4d8"}
RIVAL, INK = "#8b8b95", "#27272a"
CAPTION = "Shorter is better. Scripted delays; bars are the median seed, and lines the range."


def draw_bars(panels, path):
    """A panel is a title, a unit, and each contender's figures by seed."""
    heights = [len(figures) + 0.5 for *_, figures in panels]
    figure = Figure(figsize=(8, 0.3 * sum(heights) + 0.6), dpi=130, layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for [axes], (title, unit, figures) in zip(grid, panels, strict=True):
        for name, seeds in figures.items():
            middle = median(seeds)
            axes.barh(name, middle, height=0.7, color=COLOURS.get(name, RIVAL))
            axes.hlines(name, min(seeds), max(seeds), color=INK, linewidth=1)
            label = f"  {middle:,.{0 if middle >= 100 or unit != ' s' else 1}f}{unit}"
            axes.text(max(seeds), name, label, va="center", color=INK)
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK)
        axes.invert_yaxis()
        axes.margins(x=0.14)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.supxlabel(CAPTION, fontsize=9, color=INK)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
