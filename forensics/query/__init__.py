"""Asks questions of a scan's tables: a user's SQL, rates, and the export."""
