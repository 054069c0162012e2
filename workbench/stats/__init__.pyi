from ._groups import compare_groups as compare_groups
from ._results import GroupComparison as GroupComparison
from ._results import SurrogateComparison as SurrogateComparison
from ._surrogate_test import compare_with_surrogates as compare_with_surrogates
from ._surrogates import make_surrogate as make_surrogate
