"""The commands of `docclass`. Scrapy finds each by the name of its module."""
