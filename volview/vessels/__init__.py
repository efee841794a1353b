"""Following a vessel, an airway or any other curve: its centre line, its cross-sections, and the scan straightened."""
