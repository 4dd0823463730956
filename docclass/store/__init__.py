"""The one database, its schema and its migrations."""
