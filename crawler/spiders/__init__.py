"""Thin presets over `base.ScavoSpider`: where a crawl starts."""
