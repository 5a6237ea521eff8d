"""The work of each command, from the paths of its input files to the contents of its outputs.

There is a module per command, so that each imports only its own libraries. `changes` are the settings in which a step
departs from those that its input files carry.
"""

from collections.abc import Callable, Mapping

from aimarkerfinder.api.files import Content

# For each output, by the name of its option: a function that computes its content, if it is requested.
Outputs = Mapping[str, Callable[[], Content]]
