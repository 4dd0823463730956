"""The spiders of both jobs."""
