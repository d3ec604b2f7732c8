"""Actions that the terminal, the crawler and the web pages share."""
