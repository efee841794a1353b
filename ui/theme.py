"""The window's colours, spacing and icons."""

import qtawesome
from qtpy.QtGui import QColor, QIcon, QPalette
from qtpy.QtWidgets import QApplication

from volview.interaction.overlay import ACCENT, BACKDROP, DISABLED, HIGHLIGHT, LINE, PANEL, QUIET, RAISED, TEXT, WARNING

GAP = 8

_STYLE = f"""
QToolTip {{ color: {TEXT}; background: {RAISED}; border: 1px solid {LINE}; padding: 4px; }}
QMainWindow::separator {{ background: {BACKDROP}; width: 4px; height: 4px; }}
QMenuBar::item {{ padding: 5px 9px; }}
QMenuBar::item:selected {{ background: {RAISED}; }}
QMenu {{ background: {RAISED}; border: 1px solid {LINE}; padding: 4px; }}
QMenu::item {{ padding: 4px 16px 4px 10px; }}
QMenu::item:selected {{ background: #2c5a91; }}
QMenu::item:disabled {{ color: {DISABLED}; }}
QMenu::separator {{ height: 1px; background: {LINE}; margin: 4px 6px; }}
QToolBar {{ border: none; border-bottom: 1px solid {BACKDROP}; padding: 3px 6px; spacing: 2px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: none; border-radius: 4px; padding: 4px; }}
QToolButton:hover {{ background: {LINE}; }}
QToolButton:checked, QToolButton:pressed {{ background: #2c4666; }}
QToolButton:disabled {{ background: transparent; }}
QFileDialog QToolButton:enabled {{ background: {DISABLED}; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ background: {RAISED}; border: 1px solid {LINE}; border-radius: 4px; padding: 5px 12px; }}
QPushButton:hover {{ background: {LINE}; }}
QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:default, QPushButton:checked {{ background: #2c5a91; border-color: {HIGHLIGHT}; }}
QPushButton:disabled {{ color: {DISABLED}; background: {PANEL}; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {DISABLED}; border-radius: 2px; background: {BACKDROP}; }}
QAbstractItemView::indicator:unchecked {{ border: 1px solid {DISABLED}; border-radius: 2px; background: {BACKDROP}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {LINE}; }}
QTabBar::tab {{ color: {QUIET}; padding: 7px 5px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QSlider::groove:horizontal {{ height: 4px; background: {LINE}; border-radius: 2px; }}
QSlider::handle:horizontal {{ width: 12px; margin: -4px 0; border-radius: 6px; background: {QUIET}; }}
QSlider::handle:horizontal:hover, QSlider::handle:horizontal:focus {{ background: {ACCENT}; }}
QSlider::handle:horizontal:disabled {{ background: {LINE}; }}
QProgressBar {{ border: none; border-radius: 3px; background: {LINE}; max-height: 6px; }}
QProgressBar::chunk {{ border-radius: 3px; background: {ACCENT}; }}
QScrollBar:vertical {{ width: 10px; background: transparent; }}
QScrollBar::handle:vertical {{ background: {LINE}; border-radius: 3px; margin: 2px; min-height: 24px; }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QStatusBar::item {{ border: none; }}
QLabel[role="quiet"] {{ color: {QUIET}; }}
QLabel[role="warning"] {{ color: {WARNING}; }}
QLabel[role="heading"] {{ font-weight: bold; padding-top: 6px; }}
QLabel[role="title"] {{ font-size: 20pt; }}
"""


def apply_theme(application: QApplication) -> None:
    """Give the application volview's dark style and icon."""
    role, palette = QPalette.ColorRole, QPalette(QColor(RAISED), QColor(PANEL))
    colors = {role.Base: BACKDROP, role.AlternateBase: PANEL, role.Highlight: HIGHLIGHT, role.PlaceholderText: QUIET}
    for each, color in {**colors, role.HighlightedText: "white", role.Link: ACCENT}.items():
        palette.setColor(each, QColor(color))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(each, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(DISABLED))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
    application.setWindowIcon(icon("cube-scan", ACCENT))


def icon(name: str, color: str = TEXT) -> QIcon:
    """Return the Material Design icon with this name."""
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=color, color_disabled=DISABLED)
    return made
