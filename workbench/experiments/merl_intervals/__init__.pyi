from ._claims import build_claims as build_claims
from ._scores import TABLE_2 as TABLE_2
from ._scores import compute_table_2 as compute_table_2
from ._scores import find_remote_triplets as find_remote_triplets
from ._scores import sweep_simulator as sweep_simulator
