from . import power as power
from . import trajectories as trajectories
from ._activities import read_activities as read_activities
from ._event_names import read_event_names as read_event_names
from ._read import read_events as read_events
from ._sequences import read_sequences as read_sequences
from .power import read_power as read_power
from .trajectories import read_trajectories as read_trajectories
