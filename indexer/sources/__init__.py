"""Ways for pages to come in other than a crawl: local folders."""
