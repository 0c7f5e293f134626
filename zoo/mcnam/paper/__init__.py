"""MCNAM as the paper has it: phones of generated languages, and many networks at once."""
