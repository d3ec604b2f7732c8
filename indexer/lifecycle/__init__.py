"""A page's life: what may happen to it, and who may see it. Every change of a page goes through here.

`transitions.transition` decides, from a page, an event and today's `rules`. `changes.apply` stores the decision.
The other modules make the events: `runs` and `finalize` those of crawls, `removals` and `undo` the operator's.
"""
