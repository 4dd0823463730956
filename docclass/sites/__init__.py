"""One classify source during a run: its parts, its walk, its memory and its reports."""
