"""The results as a Markdown table, printed a row at a time."""


class Table:
    def __init__(self, names, ours):
        self._names, self._ours = names, ours
        self.missed = []
        self._print("", self._names, "target", "")
        self._print("---", ["---:"] * len(self._names), "---", "---")

    def row(self, label, figures, form, target="", holds=None):
        """`holds` judges each of our figures."""
        verdict = ""
        if holds:
            met = all(holds(figures[name]) for name in self._ours if name in figures)
            verdict = "met" if met else "MISSED"
            self.missed += [] if met else [label]
        cells = [form.format(figures[name]) if name in figures else "" for name in self._names]
        self._print(label, cells, target, verdict)

    @staticmethod
    def _print(label, cells, target, verdict):
        columns = [label.ljust(52), *(cell.rjust(14) for cell in cells), target.ljust(12), verdict]
        print(f"| {' | '.join(columns)} |", flush=True)
