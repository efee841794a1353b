"""Selecting structures in a scan: by growing, by a threshold, and its bone or its brain. Each gives a label map."""
