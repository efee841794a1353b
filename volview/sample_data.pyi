# An install maps the top-level `sample_data` folder to this name, which type checkers cannot see by themselves.
from sample_data import FOLDER as FOLDER
from sample_data import SAMPLES as SAMPLES
