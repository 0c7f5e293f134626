"""What all corpora of parsed sentences share."""
