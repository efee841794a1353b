"""Pacing packets by the browser's acknowledgements, and fitting the pictures' quality to what the link carries."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

Cargo = Literal["state", "lossy", "lossless"]


@dataclass(frozen=True)
class Grade:
    """How a moving picture is compressed.

    Attributes:
        quality: The JPEG quality, from 0 to 100.
        scale: The most of the pane's height, in device pixels, that it has.
    """

    quality: int
    scale: float


GRADES = (Grade(88, 1), Grade(75, 1), Grade(60, 1), Grade(60, 0.7), Grade(55, 0.5), Grade(50, 0.35), Grade(45, 0.25))
# A picture that holds the link for longer than the first lowers the grade, and one quicker than the second raises it.
SLOW_SECONDS, QUICK_SECONDS = 0.055, 0.022
SHORTEST_PACE = 0.025  # seconds between packets that the room in flight allows for
MOST_IN_FLIGHT = 8


@dataclass(frozen=True)
class _Sent:
    number: int
    seconds: float
    cargo: Cargo
    grade: Grade


class Link:
    """The packets that one browser has not yet acknowledged, and what their times say of the connection.

    Just enough are let out to fill the round trip. None then waits in a buffer, where it would grow stale.
    """

    def __init__(self) -> None:
        self._in_flight: deque[_Sent] = deque()
        self._count, self._grade = 0, 1
        self._round_trip = math.inf  # the least that was seen, in seconds
        self._last_ack = -math.inf
        self._picture_seconds = 0.0  # for which a picture of the present grade holds the link
        self._recent: deque[float] = deque(maxlen=3)

    @property
    def grade(self) -> Grade:
        """How the next moving picture should be compressed."""
        return GRADES[self._grade]

    @property
    def is_drained(self) -> bool:
        """Whether every packet has been acknowledged."""
        return not self._in_flight

    def has_room(self, cargo: Cargo) -> bool:
        """Return whether another packet may be sent. Pictures and the controls' state do not wait for each other."""
        waiting = sum((each.cargo == "state") == (cargo == "state") for each in self._in_flight)
        round_trip = self._round_trip if self._round_trip < math.inf else 0
        pace = max(SHORTEST_PACE, self._picture_seconds)
        return waiting < (2 if cargo == "lossless" else min(1 + math.ceil(round_trip / pace), MOST_IN_FLIGHT))

    def send(self, cargo: Cargo, now: float) -> int:
        """Note that a packet leaves at `now` seconds, and return its number."""
        self._in_flight.append(_Sent(self._count, now, cargo, self.grade))
        self._count += 1
        return self._count - 1

    def acknowledge(self, number: int, now: float) -> None:
        """Note that the packets up to `number` had been shown at `now` seconds."""
        while self._in_flight and self._in_flight[0].number <= number:
            sent = self._in_flight.popleft()
            self._round_trip = min(self._round_trip, now - sent.seconds)
            if sent.cargo == "lossy" and sent.grade is self.grade:
                self._adapt(now - max(sent.seconds + self._round_trip, self._last_ack))
            self._last_ack = now

    def _adapt(self, seconds: float) -> None:
        """Change the grade if the last three pictures agree, as one slow one says little."""
        self._recent.append(seconds)
        self._picture_seconds = sorted(self._recent)[len(self._recent) // 2]
        if len(self._recent) == self._recent.maxlen:
            slowness = min(self._recent) / SLOW_SECONDS
            step = math.ceil(math.log2(slowness)) if slowness > 1 else -1 if max(self._recent) < QUICK_SECONDS else 0
            if (grade := min(max(self._grade + step, 0), len(GRADES) - 1)) != self._grade:
                self._grade = grade
                self._recent.clear()
