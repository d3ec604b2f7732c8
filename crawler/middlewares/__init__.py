"""The rules of a crawl, one a file: downloader middlewares judge requests, and spider middlewares visits."""
