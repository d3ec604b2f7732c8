"""The Scrapy project: spiders, the rules that they crawl by, and the pipelines into the store and the index."""
