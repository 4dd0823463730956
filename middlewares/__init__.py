"""Downloader middlewares: storage rules, height and politeness."""
