"""Numbers from a scan's own voxels: statistics of regions and labels, profiles, time curves and their tables."""
