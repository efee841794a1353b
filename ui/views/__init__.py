"""The panes that show pictures."""
