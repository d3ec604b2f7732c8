"""`python -m crawler` is `scrapy` for this project, from any folder."""

import os

os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"

from scrapy.cmdline import execute

execute()
