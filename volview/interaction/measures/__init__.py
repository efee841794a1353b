"""The numbers of a scene's markups and labels: as a table to write, and as the window shows them."""
