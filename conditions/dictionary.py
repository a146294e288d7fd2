"""The data dictionary of the manual: ``python -m conditions.dictionary`` prints it."""

from conditions.columns import NBACK, RLWM, SUMMATION


def data_dictionary() -> str:
    """Return the column declarations as Markdown tables."""
    lines = []
    tables = {"RLWM learning and test": RLWM, "N-back": NBACK, "Summation": SUMMATION}
    for title, columns in tables.items():
        lines += [f"### {title}", "", "| Column | Type | Meaning |", "|---|---|---|"]
        for column in columns:
            name = f"**`{column.name}`**" if column.required else f"`{column.name}`"
            kind = ", ".join(column.levels) or column.type + (column.unit and f" ({column.unit})")
            lines.append(f"| {name} | {kind} | {column.meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary())
