"""Observers of a run: answers, merged rows, progress and problems."""
