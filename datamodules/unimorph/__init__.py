"""Inflection tables: UniMorph files and wide paradigm tables."""
