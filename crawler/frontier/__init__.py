"""One crawler process's side of the frontier: leasing URLs, queueing them by host, and saving the visits."""
