"""Which of the volumes at a path open together: an image's channels, a set's structures, and smoke with its fire."""

from collections.abc import Sequence

from volview.readers.source import Source

MOST_CHANNELS = 6  # more colours cannot be told apart once they are added, and a scene keeps room for overlays


def opened_with(source: Source, sources: Sequence[Source]) -> list[Source]:
    """Return `source` and those of `sources` that open with it, in the order of their layers.

    Of an image's channels, those that the file shows come first.
    """
    if source.channel:
        channels = [each for each in sources if each.channel and each.group is source.group]
        return sorted(channels, key=lambda each: not is_shown(each))[:MOST_CHANNELS]
    if source.is_layer:
        return [source, *(each for each in sources if each.group is source.group and each is not source)][
            :MOST_CHANNELS
        ]
    fires = [each for each in sources if each.kind == "fire" and _file_of(each) == _file_of(source)]
    return [source, max(fires, key=lambda each: each.rank)] if source.kind == "fog" and fires else [source]


def left_out(opened: Sequence[Source], sources: Sequence[Source]) -> list[Source]:
    """Return those of `sources` that are neither `opened`, nor masks that are part of labels which are."""
    wholes = [each.group for each in opened if each.group and each.kind == "labels" and not each.is_layer]
    return [each for each in sources if each not in opened and each.group not in wholes]


def is_shown(source: Source) -> bool:
    """Return whether a source is visible when it opens with others."""
    return not source.channel or source.channel.is_shown


def _file_of(source: Source) -> object:
    return source.origin.path if source.origin else None
