"""The widget explorer, and the recipes that it shares with ``workbench mine``."""
