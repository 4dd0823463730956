from setuptools import find_packages, setup

setup(
    name="cellar",
    version="1.0",
    packages=find_packages(),
    # The config and every file that it names. Never the store.
    package_data={"cellar": ["*.toml", "*.csv", "*.model"]},
    entry_points={"scrapy": ["settings = cellar.settings"]},
)
