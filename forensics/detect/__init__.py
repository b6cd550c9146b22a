"""Loads rules, runs them over sessions, merges their findings and works out coverage."""
