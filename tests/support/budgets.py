"""A memory budget for the length of a test."""

import os
from contextlib import contextmanager
from unittest import mock

import volview as vv


@contextmanager
def budget(size):
    with mock.patch.dict(os.environ):
        vv.limit_memory(size)
        yield
