"""OME-Zarr from a server, which is asked only for what the user gave or agreed to."""

import base64
import json
import pickle
import threading

import numpy as np
import pytest
import zarr
from encoded_files import ENCODED, VALUES
from loopback_server import serving

import volview as vv
from volview.cli import main
from volview.errors import UrlNotAllowed
from volview.interaction.recipes import Export, command_for, python_for
from volview.readers import axes, fetching
from volview.urls import Url
from volview.volume import StreamedVoxels, budget

SECRET = "s3cret"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "RETRIES", 1)
    with serving(tmp_path) as running:
        yield running


@pytest.fixture
def url(server, tmp_path):
    ENCODED["zarr 3 blosc"].write(tmp_path)
    return f"{server.url}/a.zarr"


@pytest.fixture
def scene_file(server, url, tmp_path):
    vv.Scene(layers=[vv.Layer(volume=vv.load(f"{url}?token={SECRET}"))]).save(tmp_path / "scene.json")
    server.requests.clear()
    return tmp_path / "scene.json"


def is_chunk(request):
    return "/c/" in request.path


def write_pyramid(path):
    datasets = [{"path": f"{n}", "coordinateTransformations": [{"type": "scale", "scale": [2**n] * 3}]} for n in (0, 1)]
    ome = {"multiscales": [{"axes": [{"name": name, "type": "space"} for name in "zyx"], "datasets": datasets}]}
    group = zarr.create_group(path, attributes={"ome": ome})
    for n in (0, 1):
        group.create_array(f"{n}", data=VALUES.T[:: 2**n, :: 2**n, :: 2**n])
    return group


@pytest.mark.parametrize("name", ["zarr 2 blosc", "zarr 3 zstd", "zarr 3 shards of gzip", "zarr 3 shards, index first"])
@pytest.mark.parametrize(("is_streamed", "has_ranges"), [(False, True), (True, True), (False, False)])
def test_it_is_the_volume_in_the_folder(server, tmp_path, monkeypatch, name, is_streamed, has_ranges):
    if is_streamed:
        monkeypatch.setattr(budget, "WITH_BRICKS", 1e30)
    server.has_ranges = has_ranges
    local, remote = vv.load(ENCODED[name].write(tmp_path)), vv.load(f"{server.url}/a.zarr/")
    np.testing.assert_array_equal(remote.to_numpy(), VALUES)
    np.testing.assert_array_equal(remote.affine, local.affine)
    assert remote.about == local.about
    assert all(each.startswith("/a.zarr/") for each in server.requests)


def test_labels_are_found_without_a_listing(server, tmp_path):
    write_pyramid(tmp_path / "a.zarr").create_group("labels", attributes={"ome": {"labels": ["cells"]}})
    write_pyramid(tmp_path / "a.zarr/labels/cells")
    sources = vv.find_volumes(f"{server.url}/a.zarr/zarr.json")
    assert [(each.name, each.kind) for each in sources] == [("a", "scalar"), ("labels/cells", "labels")]
    assert not any("/c/" in each for each in server.requests)


def test_a_large_pyramid_is_streamed_though_it_would_fit(server, tmp_path, monkeypatch):
    monkeypatch.setattr(axes, "MOST_FETCHED_BYTES", 100)
    write_pyramid(tmp_path / "a.zarr")
    volume = vv.load(f"{server.url}/a.zarr")
    assert isinstance(volume.voxels(), StreamedVoxels)
    assert not any("/0/c/" in each for each in server.requests)
    np.testing.assert_array_equal(volume.to_numpy(), VALUES)


def test_the_picture_is_that_of_the_folder(url, tmp_path):
    ours, local = (vv.render(each, mode="mip", size=24) for each in (url, tmp_path / "a.zarr"))
    np.testing.assert_array_equal(ours.pixels, local.pixels)
    np.testing.assert_array_equal(ours.values, local.values)


def test_a_scene_file_fetches_nothing_unless_it_is_allowed(server, url, scene_file, tmp_path, capsys):
    for allowed in ([], [url + "2"], [server.url]):
        with pytest.raises(UrlNotAllowed, match="fetched only if you agree") as refusal:
            vv.load_scene(scene_file, allow_url=allowed)
        assert refusal.value.url == url
    with pytest.raises(UrlNotAllowed):
        vv.render(scene_file)
    for command, output in (("render", "a.png"), ("movie", "a.gif"), ("mesh", "a.stl")):
        assert main([command, str(scene_file), "-o", str(tmp_path / output)]) != 0
        assert f"--allow-url {url}" in capsys.readouterr().err
    assert server.requests == []
    np.testing.assert_array_equal(vv.load_scene(scene_file, allow_url=[url]).layers[0].volume.to_numpy(), VALUES)
    assert vv.scene_of(scene_file, allow_url=url).layers[0].volume.origin.path == url
    assert vv.render(scene_file, allow_url=url, mode="mip", size=8).pixels.any()
    assert main(["mesh", str(scene_file), "--allow-url", url, "--level", "50", "-o", str(tmp_path / "a.stl")]) == 0
    with pytest.raises(UrlNotAllowed):
        vv.load_scene(scene_file)


def test_neither_a_template_nor_a_list_of_a_batch_fetches(server, url, scene_file, tmp_path, capsys):
    (tmp_path / "list.csv").write_text(f"scan\n{url}\n")
    assert main(["batch", str(tmp_path / "list.csv"), "-o", str(tmp_path / "out")]) != 0
    assert "fetches no URL" in capsys.readouterr().err
    assert vv.load_template(scene_file)
    assert server.requests == []


def test_the_window_s_command_and_script_allow_what_it_shows(url, scene_file):
    export = Export(vv.load_scene(scene_file, allow_url=[url]), (8, 8), 1)
    assert command_for(export, scene_file).endswith(f"--allow-url {url}")
    assert f"allow_url=['{url}']" in python_for(export, scene_file)


def test_credentials_are_sent_but_never_shown_or_saved(server, url, scene_file, capsys):
    login = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
    server.status_for = lambda request: 401 * (request.headers["Authorization"] != login or SECRET not in request.path)
    given = url.replace("//", f"//me:{SECRET}@") + f"?token={SECRET}"
    volume = vv.load_scene(scene_file, allow_url=[given]).layers[0].volume
    assert pickle.loads(pickle.dumps(volume.origin)).path.query == f"token={SECRET}"  # for a movie's workers
    assert main(["info", given, "--json"]) == 0
    assert main(["info", given, "--select", "none"]) != 0
    assert main(["info", given.replace("me:", "you:")]) != 0
    told = "".join(capsys.readouterr())
    assert "denies access (HTTP 401)" in told
    assert SECRET not in told + scene_file.read_text() + repr(volume.origin)


@pytest.mark.parametrize(("status", "told"), [(500, "HTTP 500"), (403, "denies access"), (401, "denies access")])
def test_a_chunk_that_is_refused_is_not_taken_for_an_empty_one(server, url, status, told):
    server.status_for = lambda request: status * is_chunk(request)
    with pytest.raises(vv.VolviewError, match=told):
        vv.load(url)


def test_a_chunk_that_was_never_written_is_the_fill_value(url, tmp_path):
    (tmp_path / "a.zarr/0/c/1/0/0").unlink()
    np.testing.assert_array_equal(vv.load(url).to_numpy(), VALUES * (np.arange(6) < 3))


def test_a_busy_server_is_asked_again(server, url):
    server.status_for = lambda request: 503 * (is_chunk(request) and server.requests.count(request.path) == 1)
    np.testing.assert_array_equal(vv.load(url).to_numpy(), VALUES)


def test_a_transfer_that_breaks_off_is_an_error(server, url):
    server.sent = lambda request, data: data[:-9] if is_chunk(request) else data
    with pytest.raises(vv.VolviewError, match="broke off"):
        vv.load(url)


def test_a_stalled_transfer_can_be_cancelled_and_times_out(server, url, monkeypatch):
    stalled, released = threading.Event(), threading.Event()

    def stall(request, data):
        if is_chunk(request):
            stalled.set()
            released.wait(60)
        return b"" if is_chunk(request) else data

    def cancel(_):
        if stalled.is_set():
            raise vv.Cancelled

    server.sent = stall
    try:
        with pytest.raises(vv.Cancelled):
            vv.load(url, progress=cancel)
        monkeypatch.setattr(fetching, "READ_SECONDS", 0.3)
        with pytest.raises(vv.VolviewError, match="did not answer in time"):
            vv.load(url)
    finally:
        released.set()


def test_metadata_cannot_lead_out_of_the_url(server, url, tmp_path):
    path = tmp_path / "a.zarr/zarr.json"
    stated = json.loads(path.read_text())
    for outside in ("../b.zarr/0", "/b.zarr/0", f"{server.url}/b.zarr/0"):
        stated["attributes"]["ome"]["multiscales"][0]["datasets"][0]["path"] = outside
        path.write_text(json.dumps(stated))
        with pytest.raises(vv.VolviewError, match="which is not in it"):
            vv.load(url)
    assert not any("b.zarr" in each for each in server.requests)


def test_what_is_no_store_is_refused(server):
    with pytest.raises(vv.VolviewError, match="only OME-Zarr is read from a URL"):
        vv.load(f"{server.url}/a.nii.gz")
    with pytest.raises(vv.VolviewError, match="only OME-Zarr is read from a URL"):
        vv.render(f"{server.url}/a.stl")
    with pytest.raises(vv.VolviewError, match="a URL starts with"):
        vv.load(server.url.replace("http", "ftp"))


def test_a_bucket_s_url_is_spelt_as_its_web_address():
    assert fetching.web_address(Url.of("s3://bucket/a b.zarr")) == "https://bucket.s3.amazonaws.com/a%20b.zarr"
    assert fetching.web_address(Url.of("gs://bucket/a.zarr/")) == "https://storage.googleapis.com/bucket/a.zarr"
