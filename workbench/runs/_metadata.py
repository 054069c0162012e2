"""What a kernel and its runner share. It spares the kernel nbformat, which imports slowly."""

METADATA_KEY = "workbench"  # the key, in an output's metadata, of what ``Run`` reported
