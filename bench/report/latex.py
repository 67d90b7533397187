"""Tables as LaTeX, in which users' text stays text."""

from bench.report.grid import Grid, GridCell, one_line

_LATEX_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def latex_text(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX_SIGNS))


def latex_cell(cell: GridCell) -> str:
    text = f"\\textbf{{{latex_text(cell.text)}}}" if cell.strong else latex_text(cell.text)
    return f"{text}\\textsuperscript{{{cell.marks}}}" if cell.marks else text


def as_latex(grid: Grid) -> str:
    """A floating table that shrinks to the width of the text."""
    header, *rows = (" & ".join(map(latex_cell, row)) + r" \\" for row in grid.cells)
    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    notes = " ".join(map(latex_text, grid.notes))
    lines = [
        "% Needs \\usepackage{booktabs,adjustbox}",
        "\\begin{table}\\centering",
        f"\\caption{{{latex_text(grid.title)}}}",
        f"\\adjustbox{{max width=\\linewidth}}{{\\begin{{tabular}}{{{columns}}}",
        "\\toprule",
        header,
        "\\midrule",
        *rows,
        "\\bottomrule",
        "\\end{tabular}}",
        f"\\par\\smallskip{{\\footnotesize\\raggedright {notes}\\par}}",
        "\\end{table}",
    ]
    return "\n".join(lines) + "\n"
