from . import changes as changes
from . import onsets as onsets
from ._heartbeats import find_heartbeats as find_heartbeats
from ._log import EventLog as EventLog
from .changes import large_changes as large_changes
