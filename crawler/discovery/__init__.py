"""Where URLs come from, and which may be followed: robots.txt, sitemaps, seed lists and URL filters."""
