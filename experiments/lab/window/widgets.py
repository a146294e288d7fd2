"""Small parts of the lab window. A user's text is never read as markup."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
"""In a row or column, the place that takes up any spare room."""
Part = QWidget | QLayout | None


def label(text: str = "", look: str = "", *, wraps: bool = True) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wraps)
    made.setProperty("look", look)
    return made


def button(text: str, action: Callable[[], object], look: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("look", look)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: action())
    return made


def choice(options: Sequence[str]) -> QComboBox:
    made = QComboBox()
    made.addItems(options)
    return made


def table(*headings: str) -> QTreeWidget:
    made = QTreeWidget()
    made.setHeaderLabels(headings)
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    return made


def fit_columns(rows: QTreeWidget) -> None:
    for column in range(rows.columnCount() - 1):
        rows.resizeColumnToContents(column)
        rows.setColumnWidth(column, rows.columnWidth(column) + 16)


def set_fixed_width_font(text: QPlainTextEdit) -> None:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(12)
    text.setFont(font)


def row(*parts: Part) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    layout = _filled(QVBoxLayout(), parts)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    return layout


def panel(layout: QLayout, name: str = "") -> QFrame:
    """A widget that holds a layout. Its name selects its style."""
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def card(heading: str, text: str | QLabel, *buttons: QWidget) -> QFrame:
    """Something that can be done: what it is on the left, and its buttons on the right."""
    about = label(text, "muted") if isinstance(text, str) else text
    layout = row(column(label(heading, "heading"), about, spacing=2), *buttons)
    layout.setStretch(0, 1)
    layout.setContentsMargins(14, 10, 14, 10)
    return panel(layout, "card")


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(panel(layout))
    return area


def _filled(layout: QBoxLayout, parts: Sequence[Part]) -> QBoxLayout:
    layout.setSpacing(8)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addStretch()
    return layout
