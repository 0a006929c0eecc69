"""`model.json`: all that prediction needs, in a versioned format that notices damage."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgmlvq.errors import InputError
from sgmlvq.io.files import DamagedError, reading, write_json
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.reference import Reference

FORMAT, VERSION = "sgmlvq-model", 2
_LARGEST = 1 << 28


def _checksum(content: dict[str, Any]) -> str:
    # By value, so that a tool which indents the file anew or writes 1.0 as 1 does no harm.
    plain = json.loads(json.dumps(content), parse_int=float, parse_float=lambda x: float(x) + 0.0)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class SavedModel:
    """A model, what it remembers of training, and the class whose detection is the aim."""

    model: Model
    training: Reference
    positive: str | None = None

    def write(self, path: Path) -> None:
        """Write the file."""
        content = {"format": FORMAT, "format_version": VERSION, "positive": self.positive}
        content |= {**self.model.to_json(), "training": vars(self.training)}
        write_json(path, content | {"checksum": _checksum(content)})

    @classmethod
    def read(cls, path: Path) -> "SavedModel":
        """Read the file, or say why it cannot be trusted."""
        if path.stat().st_size > _LARGEST:
            raise InputError(f"{path} is too large to be a model.json of sgmlvq.")
        try:
            stored = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise InputError(f"{path} is damaged, or is no model.json: it is not JSON.") from None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise InputError(f"{path} is not a model of sgmlvq: give the model.json of a run.")
        with reading(path):
            if stored["format_version"] > VERSION:
                raise InputError(
                    f"{path} has format version {stored['format_version']}, and this sgmlvq reads "
                    f"up to version {VERSION}: upgrade sgmlvq."
                )
            if stored.pop("checksum") != _checksum(stored):
                raise DamagedError(path, "its content does not match its checksum")
            return cls(Model.from_json(stored), Reference(**stored["training"]), stored["positive"])
