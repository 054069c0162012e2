"""What ``StreamDVSM`` was asked to do, checked, with durations in ticks."""

from dataclasses import dataclass

FINE_WEEKS = 4  # the tilted-time window keeps these one by one, and older ones by the month
KEPT_WEEKS = 10  # whose events are kept, so that any routine can be looked up in them
KEY_STATES = ("open", "opened", "present")


@dataclass(frozen=True)
class Settings:
    """See ``StreamDVSM`` for each."""

    regions: dict[str, str]
    key_sensors: list[str] | None
    support: str
    support_error: float
    min_compression: float
    compression_error: float
    variation_error: float
    similarity: float
    max_gap: int
    max_interruption: int
    min_count: int
    min_gain: float
    false_alerts: float
    keep_weeks: int | None
    method: str

    @property
    def debounce_interval(self) -> int:
        """A sensor that fires again within this time is still the same step."""
        return self.max_gap // 4

    def is_key_sensor(self, sensor: str, state: str) -> bool:
        """Whether a sensor that reports ``state`` is on a door or an object."""
        keys = self.key_sensors
        return state.casefold() in KEY_STATES if keys is None else sensor in keys
