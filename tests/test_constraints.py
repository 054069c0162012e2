"""The pins exclude the releases that are known to have no wheel on a supported platform."""

from pathlib import Path

from packaging.requirements import Requirement

INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


def test_intel_mac_pins_exclude_releases_without_a_wheel():
    lines = (Path(__file__).parents[1] / "constraints.txt").read_text().splitlines()
    pins = {
        pin.name: next(iter(pin.specifier)).version
        for pin in map(Requirement, lines)
        if pin.marker is None or pin.marker.evaluate(INTEL_MAC)
    }
    assert int(pins["argon2-cffi-bindings"].split(".")[0]) < 26
    assert "turbohtml" not in pins
