"""The keys of every record in the current format version.

The keys are the format: they stay when an attribute is renamed. A file must have exactly these keys.
"""

from aimarkerfinder.io.storage.schema import (
    description,
    models,
    networks,
    preprocessing,
    selection,
    settings,
    validation,
)

RECORDS = {
    record_type: record
    for part in (settings, description, preprocessing, networks, selection, models, validation)
    for record_type, record in part.RECORDS.items()
}
