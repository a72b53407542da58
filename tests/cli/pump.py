"""The demo's stream as a CSV file."""

import csv

import numpy as np

from dfdt.data.synthetic import sensor_schema, sensor_stream


def write_pump(path, part):
    """Some of 4,000 rows of the demo's stream. Returns their labels."""
    schema = sensor_schema()
    x, y = (array[part] for array in sensor_stream(4000))
    labels = [schema.classes.name(int(code)) for code in y]
    speeds = schema.features[-1].categories
    rows = [
        [
            *("" if np.isnan(value) else value for value in row[:-1]),
            speeds.name(int(row[-1])),
            label,
        ]
        for row, label in zip(x, labels, strict=True)
    ]
    header = [*(feature.name for feature in schema.features), schema.label]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return labels
