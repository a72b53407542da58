"""What a trained model will score with no labels, as one HTML page."""

import numpy as np

from dfdt.evaluation.scores import weighted_scores
from dfdt.inspection import as_text
from dfdt.inspection.history import MOST_CLASSES, Confusion, Sample
from dfdt.inspection.markup import render
from dfdt.inspection.report import matrix_of, scatter_of
from dfdt.inspection.state import fitted_part, trees_of, usage
from dfdt.inspection.worth import feature_worths
from dfdt.project.learning import Learned
from dfdt.training.rows import Rows


def render_training_report(source: str, learned: Learned, notes: list[str]) -> str:
    model, held_out, schema = learned.model, learned.held_out, learned.held_out_schema
    assert held_out
    assert schema
    rows, part = held_out.rows, fitted_part(model)
    summary = weighted_scores(schema, rows.y, held_out.answers, rows.weights)
    answers = Confusion(schema.classes, [rows.y]) if schema.classes else Sample(len(rows))
    answers.add(rows.y, held_out.answers)
    worths = feature_worths(model, held_out)
    return render(
        "training.html.j2",
        source=source,
        model=model,
        notes=[*learned.caveats, *notes],
        held_out=held_out,
        summary=summary,
        baseline=summary["majority_accuracy"] if schema.classes else _median_error(rows),
        recalls=sorted(summary.get("recall", {}).items(), key=lambda pair: pair[1]),
        most_lines=MOST_CLASSES,
        matrix=matrix_of(answers) if isinstance(answers, Confusion) else None,
        scatter=scatter_of(answers) if isinstance(answers, Sample) else None,
        worths=[(schema.features[column].name, worth) for column, worth in worths.items()],
        fitted=list(as_text.fitted(model, part)) if part else None,
        usage=usage(trees_of(model)),
    )


def _median_error(rows: Rows) -> float:
    y = rows.y.astype(float)
    return float(np.average(np.abs(y - np.median(y)), weights=rows.weights))
