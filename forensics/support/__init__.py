"""Plumbing that knows nothing of logs: writing files, paths, signals, times and text."""
