"""Structs as both sides see them, and the programs that are kept between runs."""

import re
from importlib import resources

import numpy as np
import pyopencl as cl
import pytest

import volview as vv
from volview.opencl.sources import struct_type

STRUCTS = re.findall(r"} (\w+);", resources.files("volview.kernels").joinpath("shared/structs.h").read_text())
ANSWER = "kernel void run(global int *to) { *to = ANSWER; }"


def test_the_host_lays_structs_out_as_the_device_does(each_renderer):
    device, wanted = each_renderer.device, {}
    for name in STRUCTS:
        wanted[f"sizeof({name})"] = struct_type(name).itemsize
        for field, (kind, offset) in struct_type(name).fields.items():
            wanted[f"__builtin_offsetof({name}, {field})"] = offset
            wanted[f"sizeof((({name} *)0)->{field})"] = kind.itemsize
    assert len(wanted) > 100
    lines = "".join(f"to[{number}] = {expression};" for number, expression in enumerate(wanted))
    source = f'#include "shared/structs.h"\nkernel void run(global int *to) {{ {lines} }}'
    kernel = device.compile(source, {"OBJECTS": True})["run"]
    device.launch(kernel, (1,), result := device.empty(4 * len(wanted)))
    assert dict(zip(wanted, device.download(result, (len(wanted),), np.int32).tolist(), strict=True)) == wanted


def answer_of(device, answer):
    device.launch(device.compile(ANSWER, {"ANSWER": answer})["run"], (1,), result := device.empty(4))
    return device.download(result, (), np.int32)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "volview"


def test_a_program_is_compiled_once_for_each_source(renderer, cache, monkeypatch):
    assert [answer_of(renderer.device, answer) for answer in (1, 2)] == [1, 2]
    program, given = cl.Program, []
    monkeypatch.setattr(cl, "Program", lambda *arguments: given.append(type(arguments[1])) or program(*arguments))
    assert [answer_of(renderer.device, answer) for answer in (1, 2, 3)] == [1, 2, 3]
    assert given == [list, list, str]


@pytest.mark.parametrize("kept", [0, 40, -10])
def test_a_damaged_program_is_compiled_again(renderer, cache, kept):
    answer_of(renderer.device, 4)
    (path,) = cache.glob("programs/*")
    path.write_bytes(path.read_bytes()[:kept])
    assert answer_of(renderer.device, 4) == 4


def test_a_cache_that_cannot_be_written_is_done_without(renderer, cache):
    cache.touch()
    assert answer_of(renderer.device, 5) == 5


def test_a_driver_that_cannot_compile_is_named(renderer):
    with pytest.raises(vv.VolviewError, match="cannot compile"):
        answer_of(renderer.device, "no such thing")


def test_more_memory_than_a_device_gives_is_refused(renderer):
    with pytest.raises(vv.VolviewError, match="MB in one piece"):
        renderer.device.empty(2**50)
