"""Scrapy's settings. Those that an operator changes are in scavo.toml (see `crawler.addon`)."""

BOT_NAME = "scavo"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.addon.OperatorSettings": 0}
SCHEDULER = "crawler.wiring.Scheduler"

DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Safety. Both consoles run Python for whoever connects, and a page's link must never read a local file.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_HANDLERS = {"data": None, "file": None, "ftp": None, "s3": None}
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_WARNSIZE = 0

# Each component that is not listed here would cost time on every page. Redirects are visits of their own,
# so that scope and robots.txt are checked on each hop.
DOWNLOADER_MIDDLEWARES_BASE = {
    "crawler.wiring.filter_combinations": 50,
    "crawler.wiring.script_addresses": 60,
    "crawler.wiring.robots": 100,
    "crawler.wiring.local_urls": 200,
    "crawler.wiring.credentials": 300,
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "crawler.middlewares.proxy_errors.ProxyErrorMiddleware": 540,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "crawler.middlewares.compression.WholeBodyCompressionMiddleware": 590,
    "crawler.middlewares.cookies.OfflineCookiesMiddleware": 700,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    "crawler.wiring.private_addresses": 800,
    "crawler.wiring.politeness": 900,
    "crawler.wiring.filter_combinations_again": 925,
    "crawler.middlewares.time_limits.TimeLimitMiddleware": 950,
}
SPIDER_MIDDLEWARES_BASE = {
    "crawler.wiring.strategy": 700,
    "crawler.wiring.traps": 800,
    "crawler.wiring.filter_combinations": 850,
    "crawler.wiring.scope": 900,
}
EXTENSIONS_BASE = {
    "crawler.extensions.core_stats.LeanCoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "crawler.wiring.Components": 0,
}
ITEM_PIPELINES = {
    "crawler.wiring.store_pipeline": 100,
    "crawler.wiring.index_pipeline": 200,
    "crawler.wiring.observers": 300,
}

# Only ceilings: the politeness middleware decides how many requests a host gets.
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 64
RESPONSE_MAX_ACTIVE_SIZE = 32 << 20
WARN_ON_GENERATOR_RETURN_VALUE = False

# The summary says what happened; `-L DEBUG` brings Scrapy's log back.
LOG_LEVEL = "WARNING"
LOG_FORMATTER = "crawler.extensions.summary.BriefLogFormatter"
LOG_VERSIONS: list[str] = []
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True  # Scrapy's coming default, without which it warns
