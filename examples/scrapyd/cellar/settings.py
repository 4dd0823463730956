from pathlib import Path

BOT_NAME = "cellar"
SPIDER_MODULES = ["cellar.spiders"]
ADDONS = {"docclass.Addon": 100}
DOCCLASS_CONFIG = Path(__file__).with_name("docclass.toml")
