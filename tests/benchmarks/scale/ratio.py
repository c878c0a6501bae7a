"""A row that compares two figures."""


def ratio_row(table, label, first, second, *, at_most=None, at_least=None):
    target, holds = "", None
    if at_most:
        target, holds = f"{at_most} or less", lambda ratio: ratio <= at_most
    if at_least:
        target, holds = f"{at_least} or more", lambda ratio: ratio >= at_least
    figures = {"first": first, "second": second, "figure": first / second}
    table.row(label, figures, "{:.2f}", target, holds)
