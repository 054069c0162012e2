"""Activity recognition (Aïzan, Motamed and Ezin 2020)."""
