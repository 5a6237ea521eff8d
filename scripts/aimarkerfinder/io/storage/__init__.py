"""The files that pass between steps: JSON, or safetensors with JSON in its header. Never pickle."""

from aimarkerfinder.io.storage.files import dump_stored, load_stored, serialize_in_chunks

__all__ = ["dump_stored", "load_stored", "serialize_in_chunks"]
