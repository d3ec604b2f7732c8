"""How many URLs a crawler leases at a time."""

import pytest

from crawler.frontier.lease_size import MAX_LEASE, MIN_LEASE, LeaseSize


def leases(pages_a_second, queued=5000, is_shared=False):
    """The sizes of a crawl's leases, by a clock that only its visits move."""
    lease_size, now, sizes = LeaseSize(), 0.0, []
    while queued > 0:
        sizes.append(lease_size.size(now, queued, is_shared))
        for _ in range(sizes[-1]):
            now += 1 / pages_a_second
            lease_size.note_visit(now)
        queued -= sizes[-1]
    return sizes


def test_a_crawl_that_busy_cores_slow_fortyfold_takes_no_more_leases():
    assert leases(20) == leases(800)
    assert set(leases(20)[5:]) == {MAX_LEASE}


@pytest.mark.parametrize("pages_a_second", [1, 0.1])
def test_a_crawler_that_must_keep_a_delay_holds_few_urls(pages_a_second):
    assert set(leases(pages_a_second)) == {MIN_LEASE}


def test_crawlers_leave_each_other_a_share_of_the_last_urls():
    sizes = leases(800, is_shared=True)
    assert (max(sizes), sizes[-3:]) == (MAX_LEASE, [MIN_LEASE] * 3)
