"""Which link comes next. A strategy sets the priorities of entries and does no I/O."""

from crawler.options import Options
from crawler.strategies.ascend import Ascend
from crawler.strategies.breadth import Breadth
from crawler.strategies.focused import Focused
from crawler.strategies.walk import Walk


def strategy_for(options: Options) -> Breadth:
    if options.strategy == "focused":
        return Focused(options.topic)
    return {"breadth": Breadth(), "ascend": Ascend(), "walk": Walk(options.seed)}[options.strategy]
