"""The side panels and bars of the window."""
