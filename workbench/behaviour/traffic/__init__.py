"""The worked example: vehicles on a road, and overtaking."""
