"""The search page and the API. `create_app()` suits any WSGI server."""

from webui.app import create_app

__all__ = ["create_app"]
