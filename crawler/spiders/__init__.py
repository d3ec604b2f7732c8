"""Where a crawl starts: thin presets over `base.ScavoSpider`."""
