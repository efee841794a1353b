"""`volview batch`: from many scans to sheets, a report and a gallery, in local workers or on a Dask cluster.

`finding` turns the inputs into file groups, `pairing` gives them overlays, and `run` makes a task of each that the
`journal` does not hold already. In a worker, `selection` chooses the group's scans, `drawing` renders their sheets and
`overlays` measures their labels. `report` lists the results.
"""
