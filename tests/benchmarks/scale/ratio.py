"""A row that compares two figures."""


def ratio_row(table, label, first, second):
    figures = {"first": first, "second": second, "figure": first / second}
    table.row(label, figures, "{:.2f}")
