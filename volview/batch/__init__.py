"""From many scans to sheets, a report and a gallery, in worker processes here or on a Dask cluster."""
