"""`python -m crawler` is `scrapy` for this project, from any folder."""

import gc
import os

gc.set_threshold(100_000)  # importing makes many objects, and next to no garbage
os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"

from scrapy.cmdline import execute  # noqa: E402

execute()
