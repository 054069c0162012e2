from . import app as app
from .app import Explorer as Explorer
from .app import explore as explore
