from . import recognizer as recognizer
from ._vehicle import compute_true_paths as compute_true_paths
from .recognizer import OvertakeRecognizer as OvertakeRecognizer
