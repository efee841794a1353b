"""What turns pictures into figures."""
