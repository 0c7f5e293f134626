"""Studies of MCNAM on generated languages."""
