from . import casas_routines as casas_routines
from . import merl_intervals as merl_intervals
from . import merl_voronoi as merl_voronoi
from . import mit_recognition as mit_recognition
from . import office_prediction as office_prediction
from . import redd_streams as redd_streams
from . import traffic_overtaking as traffic_overtaking
from ._merl import load_building as load_building
