"""The logs that the explorer offers, each as the Python that makes it."""

from workbench.datasets.store import load_manifests
from workbench.explorer._calls import WB, Program

SIMULATIONS = {
    "Simulated apartment": WB.simulate.simulate_apartment(weeks=4),
    "Simulated office": WB.simulate.simulate_office(layout=2, persons=2),
    "Simulated building": WB.simulate.simulate_building(days=1, walks_per_day=1000),
}
# Each data set's file that is an event log; None stands for all its files, as cases.
DATA_SETS = {
    "CASAS hh103": ("hh103", "casas/hh103.txt"),
    "CASAS tm000": ("tm000", "casas/tm000.txt"),
    "CASAS Kyoto": ("kyoto", None),
    "MIT subject 1": ("mit", "mit/subject1/activities_data.csv"),
    "MIT subject 2": ("mit", "mit/subject2/activities_data.csv"),
    "Kasteren's home": ("kasteren", "logs/kasteren_sensors.txt"),
    "Sepsis cases": ("sepsis", "logs/sepsis.csv"),
    "Football, goals": ("worldcup", "behaviour/worldcup_goals.csv"),
    "Football, no goals": ("worldcup", "behaviour/worldcup_nongoals.csv"),
    "Network alarms": ("alarms_csl2023", "alarms/csl2023/alarm.csv"),
}
NUMBERED_SENSORS = ("mit", "kasteren")  # the data sets whose files also name their sensor ids


def list_sources() -> dict[str, Program]:
    """Return the programs that assign ``log``, by a title that says if the data is simulated."""
    sources: dict[str, Program] = {
        title: [("log", simulation.log)] for title, simulation in SIMULATIONS.items()
    }
    known = load_manifests()
    for title, (name, file) in DATA_SETS.items():
        files = WB.datasets.fetch(name)
        paths = files[file] if file else files.values()
        log = WB.read_events(paths, **known[name].read or {})
        if name in NUMBERED_SENSORS:
            log = log.rename_events(WB.io.read_event_names(paths))
        sources[title] = [("log", log)]
    return sources
