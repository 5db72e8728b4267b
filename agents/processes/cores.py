"""How many things to run at once."""

import os

from ...envs.support.checks import whole_number

MAX_JOBS = 1024


def chosen_jobs(jobs: int | None) -> int:
    """By default, one for each core that this process may use."""
    if jobs is not None:
        return whole_number("jobs", jobs, 1, MAX_JOBS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
