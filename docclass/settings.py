"""The Scrapy settings that `docclass` uses outside any other project."""

BOT_NAME = "docclass"
ADDONS = {"docclass.Addon": 100}
COMMANDS_MODULE = "docclass.commands"
LOG_LEVEL = "ERROR"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
