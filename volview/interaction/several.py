"""Editing a level or a threshold that may hold several numbers, through one field that shows the greatest."""

Several = float | tuple[float, ...]


def greatest(value: Several) -> float:
    """Return the greatest of the numbers."""
    return max(value) if isinstance(value, tuple) else value


def prefix_for(value: Several | None) -> str:
    """Return the text before the greatest number that stands for the others, such as "±"."""
    if not isinstance(value, tuple) or len(value) == 1:
        return ""
    return "±" if is_symmetric(value) else "…, "


def with_greatest(value: Several | None, number: float) -> Several:
    """Return the value with its greatest number replaced. A pair that is symmetric around zero stays so."""
    if not isinstance(value, tuple) or len(value) == 1:
        return number
    return (-abs(number), abs(number)) if is_symmetric(value) else tuple(sorted([*sorted(value)[:-1], number]))


def scaled(value: Several, factor: float, offset: float) -> Several:
    """Return the value with each number multiplied by `factor`, plus `offset`."""
    return tuple(each * factor + offset for each in value) if isinstance(value, tuple) else value * factor + offset


def is_symmetric(numbers: tuple[float, ...]) -> bool:
    """Return whether the numbers are a pair on the two sides of zero, and equally far from it."""
    return len(numbers) == 2 and sum(numbers) == 0
