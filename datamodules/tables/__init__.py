"""Labelled tables: reading them, choosing their columns, and splitting their rows."""
