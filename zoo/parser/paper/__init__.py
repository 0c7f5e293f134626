"""The parser as the paper has it, for a fixed lexicon."""
