"""Files to logs and sequences, and tables to files."""
