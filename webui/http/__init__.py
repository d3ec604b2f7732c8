"""What every request and answer passes through: proxies, headers, caching and errors."""
