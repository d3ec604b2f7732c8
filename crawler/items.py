"""What a spider yields."""

from dataclasses import dataclass, field

from indexer.visits import Lead, Visit


@dataclass(slots=True)
class VisitItem:
    lead: Lead
    visit: Visit
    leads: list[Lead] = field(default_factory=list)
    """Where to go from here. The spider middlewares fill this in."""
