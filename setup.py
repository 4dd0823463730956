"""scrapyd-deploy builds its egg through this file. Everything is in pyproject.toml."""

from setuptools import setup

setup()
