"""Fetching the files under one URL, with time-outs and cancelling. No credential is used that the URL does not hold."""

import asyncio
import threading
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

import urllib3

from volview.errors import Cancelled, VolviewError
from volview.progress import Progress
from volview.urls import Url
from volview.volume.threads import PULSE_SECONDS

CONNECT_SECONDS, READ_SECONDS = 10.0, 20.0
RETRIES, REDIRECTS, CONNECTIONS = 2, 5, 16
PIECE_BYTES = 2**16
BUCKETS = {"s3": "https://{bucket}.s3.amazonaws.com", "gs": "https://storage.googleapis.com/{bucket}"}
_BUSY = (429, 500, 502, 503, 504)
Result = TypeVar("Result")
_stopped: ContextVar[threading.Event] = ContextVar("stopped")


def cancellable(work: Callable[[Progress], Result], progress: Progress) -> Result:
    """Return what `work` does on another thread. If `progress` raises meanwhile, its requests are given up at once."""
    stopped, done = threading.Event(), 0.0

    def report(fraction: float) -> None:
        nonlocal done
        done = fraction
        if stopped.is_set():
            raise Cancelled

    def run() -> Result:
        _stopped.set(stopped)
        return work(report)

    future = _in_background(run)
    try:
        while not wait([future], PULSE_SECONDS).done:
            progress(done)
        return future.result()
    finally:
        stopped.set()


def _in_background(work: Callable[[], Result]) -> "Future[Result]":
    """Start `work` on a thread that, unlike a pool's, does not keep the program from ending."""
    future = Future[Result]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="volview-fetch", daemon=True).start()
    return future


def web_address(url: Url) -> str:
    """Return the http or https address of a URL. A public bucket is read as any web server is."""
    parts = urlsplit(url)
    if parts.scheme not in BUCKETS:
        return str(url)
    if url.login:
        raise VolviewError("buckets are read anonymously, so the URL cannot hold a login")
    is_dotted = parts.scheme == "s3" and "." in parts.netloc  # Amazon's certificate does not cover such a host
    bucket = "https://s3.amazonaws.com/{bucket}" if is_dotted else BUCKETS[parts.scheme]
    return bucket.format(bucket=quote(parts.netloc)) + quote(parts.path)


class Server:
    """The files under a URL.

    Attributes:
        has_denied: Whether a file was taken to be absent because access to it was denied.
    """

    def __init__(self, url: Url) -> None:
        self._root, self._query = web_address(url), f"?{url.query}" if url.query else ""
        self._headers = urllib3.make_headers(user_agent="volview", basic_auth=unquote(url.login) or None)
        self.has_denied = self._tells_absence = False
        parts = urlsplit(self._root)
        proxy = None if urllib.request.proxy_bypass(parts.netloc) else urllib.request.getproxies().get(parts.scheme)
        self._pool = urllib3.PoolManager(maxsize=CONNECTIONS)
        if proxy:
            login = urllib3.make_headers(proxy_basic_auth=unquote(urllib3.util.parse_url(proxy).auth or "") or None)
            self._pool = urllib3.ProxyManager(proxy, proxy_headers=login, maxsize=CONNECTIONS)

    async def fetched(self, key: str, part: slice | None, most: int) -> bytes | None:
        """Return a file, or the `part` of its bytes, or None if there is none. More than `most` bytes are refused."""
        if {"..", "."} & {*key.split("/")}:
            raise VolviewError("its metadata names a path that is not in it")
        stopped = _stopped.get(threading.Event())
        if not stopped.is_set():
            request = asyncio.wrap_future(_in_background(lambda: self._get(key, part, most, stopped)))
            while not stopped.is_set():
                if (await asyncio.wait([request], timeout=PULSE_SECONDS))[0]:
                    return request.result()
            request.cancel()
        raise Cancelled

    def _get(self, key: str, part: slice | None, most: int, stopped: threading.Event) -> bytes | None:
        span = part and (
            f"{part.start}" if part.start < 0 else f"{part.start}-{'' if part.stop is None else part.stop - 1}"
        )
        retry = urllib3.Retry(
            None, RETRIES, RETRIES, REDIRECTS, RETRIES, 0, status_forcelist=_BUSY, backoff_factor=0.2,
            raise_on_status=False, respect_retry_after_header=False,
        )  # fmt: skip
        try:
            response = self._pool.request(
                "GET",
                f"{self._root}/{quote(key)}{self._query}",
                headers=self._headers | ({"Range": f"bytes={span}"} if span else {}),
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS),
                retries=retry,
                preload_content=False,
            )
            with response:
                data = bytearray()
                for piece in response.stream(PIECE_BYTES):
                    data += piece
                    if stopped.is_set():
                        return None
                    if len(data) > most:
                        told = "cannot send a part of a file" if part else "sends more than a chunk can hold"
                        raise VolviewError(f"the server {told}")
        except urllib3.exceptions.HTTPError as error:  # its own message has the query
            raise VolviewError(_explained(getattr(error, "reason", None) or error)) from None
        if response.status in (200, 206):
            return bytes(data[part] if part and response.status == 200 else data)
        return self._absent(response.status)

    def _absent(self, status: int) -> bytes | None:
        """Refuse an answer that does not mean that the file is absent."""
        if status in (404, 410):
            self._tells_absence = True
        elif status == 403 and not self._tells_absence:  # as from a bucket that may be read but not listed
            self.has_denied = True
        elif status in (401, 403):
            raise VolviewError(f"the server denies access (HTTP {status})")
        else:
            raise VolviewError(f"the server answered with an error (HTTP {status})")
        return None


def _explained(error: object) -> str:
    kinds = urllib3.exceptions
    causes = {
        kinds.NameResolutionError: "the server's name was not found; check the URL and the network",
        kinds.NewConnectionError: "the server cannot be reached",
        kinds.TimeoutError: "the server did not answer in time",
        kinds.SSLError: "no secure connection could be made; the server's certificate may not be valid",
        kinds.ProxyError: "the proxy cannot be reached",
        kinds.ResponseError: "the server redirects too often",
    }
    return next((told for kind, told in causes.items() if isinstance(error, kind)), "the transfer broke off")
