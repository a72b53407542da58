"""Schemas, byte plans and scores, as people read them."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from dfdt.schema import Kind, Schema
from dfdt.text import counted, listing, quoted

if TYPE_CHECKING:
    from dfdt.codegen.plan import BytePlan
    from dfdt.evaluation.scores import Summary
    from dfdt.evaluation.simulation import Simulation
    from dfdt.model import Model
    from dfdt.settings import Settings

_NOTABLY_LESS = 0.9


def describe_schema(schema: Schema, rows: int, notes: Iterable[str]) -> str:
    lines = [f"Data: {counted(rows, 'row')}, {counted(len(schema.features), 'feature')}"]
    for kind in Kind:
        if names := [feature.name for feature in schema.features if feature.kind is kind]:
            lines.append(f"  {kind:<9}{listing(names)}")
    label = f"  {'label':<9}{quoted(schema.label)}, task {schema.task}"
    if schema.classes:
        names = schema.classes.names
        label += f", {counted(len(names), 'class', 'classes')}: {listing(names)}"
    return "\n".join([*lines, label, *(f"  note: {note}" for note in notes)])


def describe_plan(plan: "BytePlan", settings: "Settings", ram: int) -> str:
    changes = "".join(f", {key}={value}" for key, value in settings.overrides.items())
    width = max(len(part.name) for part in plan.parts)
    lines = [f"Model: {settings.algorithm}{changes}, in {plan.state_bytes:,} of {ram:,} bytes"]
    for part in plan.parts:
        room = f"  room for {part.count:,}" if part.count > 1 else ""
        share = part.bytes / plan.state_bytes
        lines.append(f"  {part.name:<{width}} {part.bytes:>11,} bytes {share:>4.0%}{room}")
    return "\n".join(lines)


def describe_outcome(model: "Model", outcome: "Simulation") -> str:
    stats = model.stats()
    lines = [
        describe_plan(model.plan, model.settings, model.ram),
        f"Tree: {counted(stats.nodes, 'node')}, "
        f"{counted(stats.active_leaves, 'active leaf', 'active leaves')}, "
        f"{counted(len(model.drifts), 'drift')}",
        f"Time: {outcome.seconds:.3f} s to predict and learn",
    ]
    if not outcome.scores.rows:
        return "\n".join([*lines, "Scores: none, because no row has a label"])
    unlabelled = outcome.rows - outcome.scores.rows
    aside = f"; {unlabelled:,} more had no label and were only predicted" if unlabelled else ""
    lines.append(f"Scores: {counted(outcome.scores.rows, 'row')}, test-then-train{aside}")
    summary = outcome.scores.summary()
    lines += _score_lines(summary)
    mae, fair = summary.get("mae"), outcome.scores.mae_where_predicted()
    if mae and fair is not None and fair < _NOTABLY_LESS * mae:
        lines.append(
            "  note: Until the first label, the prediction counts as 0. "
            f"After that, the mean abs. error is {fair:.5g}."
        )
    if outcome.frozen.rows:
        lines.append(f"After the freeze: {counted(outcome.frozen.rows, 'row')}")
        lines += _score_lines(outcome.frozen.summary())
    return "\n".join(lines)


def _score_lines(summary: "Summary") -> list[str]:
    def shown(key: str, form: str) -> str:
        return "undefined" if summary[key] is None else format(summary[key], form)

    if "accuracy" in summary:
        rows = [
            (
                "accuracy",
                shown("accuracy", ".2%"),
                f"kappa {shown('kappa', '.3f')}, kappa_t {shown('kappa_t', '.3f')}",
            ),
            ("no-change", shown("no_change_accuracy", ".2%"), "baseline: the previous label"),
            ("majority", shown("majority_accuracy", ".2%"), "baseline: the commonest class"),
        ]
    else:
        rows = [
            ("mean abs. error", shown("mae", ".5g"), f"rmse {shown('rmse', '.5g')}"),
            ("no-change", shown("no_change_mae", ".5g"), "baseline: the previous label"),
            ("running mean", shown("running_mean_mae", ".5g"), "baseline: the mean label so far"),
        ]
    return [f"  {name:<16}{value:>10}  {remark}" for name, value, remark in rows]


def outcome_json(model: "Model", outcome: "Simulation", notes: list[str]) -> dict[str, Any]:
    stats = model.stats()
    fields: dict[str, Any] = {
        "rows": outcome.rows,
        "labelled_rows": outcome.scores.rows,
        "features": len(model.schema.features),
        "label": model.schema.label,
        "task": model.schema.task,
        "algorithm": model.settings.algorithm,
        "state_bytes": model.plan.state_bytes,
        "nodes": stats.nodes,
        "active_leaves": stats.active_leaves,
        "seconds": outcome.seconds,
        "drifts": outcome.drifts,
        **outcome.scores.summary(),
        "plan": [asdict(part) for part in model.plan.parts],
        "notes": notes,
    }
    if outcome.frozen.rows:
        fields["after_freeze"] = {"labelled_rows": outcome.frozen.rows, **outcome.frozen.summary()}
    return fields
