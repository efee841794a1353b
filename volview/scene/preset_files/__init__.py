"""Presets in files: those of other programs, and the user's own."""

from volview.scene.preset_files.choosing import PresetChoice, look_of
from volview.scene.preset_files.formats import export_preset, read_presets
from volview.scene.preset_files.saved import delete_preset, save_preset, saved_presets

__all__ = ["PresetChoice", "delete_preset", "export_preset", "look_of", "read_presets", "save_preset", "saved_presets"]
