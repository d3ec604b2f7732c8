"""Everything between a fetched page and a search result. Knows neither Scrapy nor Flask."""

AGENT = "scavo"
"""The name by which robots.txt, robots meta tags and X-Robots-Tag address this crawler."""
