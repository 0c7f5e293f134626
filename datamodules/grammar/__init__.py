"""A seeded grammar of English that generates sentences with gold parses."""
