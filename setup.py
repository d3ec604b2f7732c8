"""scrapyd-deploy builds its egg through this file; pyproject.toml holds the settings."""

from setuptools import setup

setup()
