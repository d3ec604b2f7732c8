"""What watches a crawl: the progress bar, the summary, the log, and hanging up on unwanted bodies."""
