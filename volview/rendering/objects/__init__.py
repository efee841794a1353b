"""Triangles, spheres and tubes on the device. Only a scene that has some imports this."""
