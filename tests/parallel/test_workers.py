"""Tasks in worker processes."""

import itertools
from collections import namedtuple

import psutil
import pytest
from batch_tasks import misbehave
from budgets import budget

from volview.errors import VolviewError, VolviewWarning
from volview.opencl import devices
from volview.parallel.worker_main import device_of_worker
from volview.parallel.workers import TaskFailure, run_tasks


def test_a_task_fails_alone_however_it_fails(tmp_path):
    items = [2, "die", 3, "refuse", "divide", tmp_path / "once", "chatter", 4]
    with pytest.warns(VolviewWarning, match="mind this"):
        results = dict(run_tasks(misbehave, items, jobs=2))
    assert [results[index][0] for index in (0, 2, 7)] == [4, 9, 16]
    assert "ended its worker process" in results[1].message
    assert results[3] == TaskFailure("no thank you")
    assert results[4] == TaskFailure("unexpected ZeroDivisionError: division by zero")
    assert (results[5], results[6]) == ("survived", "chattered")


def test_workers_are_handed_the_limit_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("VOLVIEW_MEMORY", "1GB")
    with budget("300MB"):
        assert dict(run_tasks(misbehave, ["budget"], jobs=2)) == {0: 15 * 10**7}


def test_workers_share_what_this_process_leaves_of_the_budget(monkeypatch):
    monkeypatch.setenv("VOLVIEW_MEMORY", "1GB")
    assert dict(run_tasks(misbehave, ["budget"], jobs=3, held=10**8)) == {0: 3 * 10**8}


def test_a_task_that_hangs_is_given_up():
    results = dict(run_tasks(misbehave, ["hang", 5], timeout=1))
    assert results[0] == TaskFailure("it took longer than 1 s")
    assert results[1][0] == 25


def test_endless_items_are_taken_as_needed_by_one_renderer_that_ends_with_the_run():
    numbers = itertools.count()
    results = run_tasks(misbehave, numbers)
    ((process, _),) = {result[1:] for _, result in itertools.islice(results, 20)}
    results.close()
    assert next(numbers) <= 22
    assert not psutil.pid_exists(process)


def test_a_missing_device_is_one_error_and_not_a_failure_of_each_task():
    with pytest.raises(VolviewError, match="no device matches 'abacus'"):
        list(run_tasks(misbehave, [1, 2, 3], device="abacus"))


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [(None, [0, 1, 2, 0]), ("gpu", [0, 1, 2, 0]), ("h100", [0, 2, 0, 2]), ("1", [1] * 4), ("cpu", [4] * 4)],
)
def test_workers_take_turns_among_the_gpus(monkeypatch, wanted, expected):
    gpu, cpu = 4, 2  # OpenCL's codes
    machine = [(gpu, "H100", "A"), (gpu, "L4", "A"), (gpu, "H100", "A"), (gpu, "Built in", "B"), (cpu, "Zen", "B")]
    handle, platform = namedtuple("Device", "type name platform slot"), namedtuple("Platform", "name")
    found = tuple(
        devices.DeviceInfo(handle(kind, name, platform(driver), slot))
        for slot, (kind, name, driver) in enumerate(machine)
    )
    monkeypatch.setattr(devices, "find_devices", lambda: found)
    monkeypatch.delenv("VOLVIEW_DEVICE", raising=False)
    assert [device_of_worker(number, wanted) for number in range(4)] == expected
