"""What the commands' options and the one-liners' keywords do. They have the same names, and run the same code."""
