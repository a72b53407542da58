"""An inspection of an anomaly detector, which has no tree to show."""

from dataclasses import asdict
from typing import Any

from dfdt.model import Model


def detector_json(model: Model) -> dict[str, Any]:
    stats = model.stats()
    return {
        "task": model.schema.task,
        "features": len(model.schema.features),
        "ram": model.ram,
        "state_bytes": model.plan.state_bytes,
        "plan": [asdict(part) for part in model.plan.parts],
        "rows_seen": stats.rows_seen,
        "rows_learned": stats.rows_learned,
        "rows_left_to_learn": model.rows_left_to_learn,
        "examples": stats.records,
    }
