"""``workbench data``: the manifests, and what is on this computer."""

import click

data = click.Group("data", help="List and download the public data sets.")


@data.command("list")
def list_data() -> None:
    """Show each data set, and whether it is on this computer."""
    from workbench.datasets.store import compute_checksum, load_manifests, locate_file

    for name, manifest in load_manifests().items():
        copies = {file: locate_file(file) for file in manifest.files}
        missing = [file for file, path in copies.items() if path is None]
        if any(
            path and f.sha256 not in (None, compute_checksum(path)) for f, path in copies.items()
        ):
            state = "wrong checksum"
        elif missing:
            state = "to download" if all(file.url for file in missing) else "bring it yourself"
        else:
            state = "here"
        print(f"{name:<16} {state:<18} {manifest.title}")


@data.command("get")
@click.argument("name")
def download_data(name: str) -> None:
    """Download a data set, check it, and say where its files are and whom to cite."""
    from workbench.datasets.store import fetch, get_manifest

    requested = get_manifest(name)
    print(*fetch(requested).values(), sep="\n")
    print(f"Cite: {requested.citation}\nLicence: {requested.licence}")
