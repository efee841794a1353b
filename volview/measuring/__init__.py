"""Numbers from a scan's own voxels: statistics of regions and labels, profiles and time curves."""
