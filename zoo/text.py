"""What every family ignores in typed text."""

# Soft hyphens, direction marks and BOMs come along with pasted words. Joiners are spelling.
INVISIBLE = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
