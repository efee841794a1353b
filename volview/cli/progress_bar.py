"""A progress bar on the terminal, for work that turns out to be long."""

from collections.abc import Iterator
from contextlib import contextmanager

from volview.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(desc=title, total=1.0, bar_format=layout, delay=0.5, leave=False, disable=None) as bar:

        def report(fraction: float) -> None:
            bar.update(fraction - bar.n)

        yield report
