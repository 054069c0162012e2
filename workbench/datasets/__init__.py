"""Public data sets, described by manifests and checked by SHA-256."""
