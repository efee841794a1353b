"""The pacing of pictures, on a simulated link."""

import heapq

import numpy as np
import pytest

from volview.web.link import GRADES, Link


def simulate(round_trip, bytes_a_second, seconds=20):
    """Offer 40 frames a second. Return the time, the delay and the grade of each that was sent."""
    link, acks, free_at, sent = Link(), [], 0, []
    link.acknowledge(link.send("state", -round_trip), 0)
    for now in np.arange(0, seconds, 0.025):
        while acks and acks[0][0] <= now:
            link.acknowledge(*heapq.heappop(acks)[::-1])
        if link.has_room("lossy"):
            grade = link.grade
            free_at = max(free_at, now) + 1000 * grade.quality * grade.scale**2 / bytes_a_second(now)
            heapq.heappush(acks, (free_at + round_trip, link.send("lossy", now)))
            sent.append((now, free_at + round_trip - now, GRADES.index(grade)))
    return np.array(sent)


@pytest.mark.parametrize("round_trip", [0.001, 0.05, 0.15])
@pytest.mark.parametrize("megabits", [1, 3, 10, 1000])
def test_a_link_is_kept_busy_but_no_queue_grows(round_trip, megabits):
    sent = simulate(round_trip, lambda _: megabits * 125_000)
    _, delays, grades = sent[sent[:, 0] >= 10].T
    assert len(delays) / 10 > 15
    assert delays.max() < round_trip + 0.2
    assert (grades.max() == 0) == (megabits == 1000)


def test_the_quality_comes_back_with_the_link():
    times, _, grades = simulate(0.02, lambda now: 1e5 if 3 < now < 10 else 1e8).T
    assert grades[(times > 8) & (times < 10)].min() >= 5
    assert grades[times > 12].max() == 0
