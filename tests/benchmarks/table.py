"""The results as a Markdown table, printed a row at a time."""


class Table:
    def __init__(self, names):
        self._names = names
        self._print("", names)
        self._print("---", ["---:"] * len(names))

    def row(self, label, figures, form):
        cells = [form.format(figures[name]) if name in figures else "" for name in self._names]
        self._print(label, cells)

    @staticmethod
    def _print(label, cells):
        columns = [label.ljust(52), *(cell.rjust(14) for cell in cells)]
        print(f"| {' | '.join(columns)} |", flush=True)
