"""Parse text into timestamps and numbers. The readers use it; it has no public names."""
