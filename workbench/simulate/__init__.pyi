from .apartment import simulate_apartment as simulate_apartment
from .building import simulate_building as simulate_building
from .office import simulate_office as simulate_office
