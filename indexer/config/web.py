"""Settings of the web pages, and of the notices sent by mail."""

from indexer.config.section import Section


class WebSettings(Section, frozen=True):
    pass


class MailSettings(Section, frozen=True):
    pass
