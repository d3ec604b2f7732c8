"""Work in the background: the queue of jobs, schedules, and the worker that runs them."""
