import numpy as np
import pytest

from dfdt.data.synthetic import sensor_schema, sensor_stream


@pytest.fixture(scope="session")
def pump():
    """The demo stream, both as the learner's rows and as dicts that leave out what is missing."""
    x, y = sensor_stream(3000)
    schema = sensor_schema()

    def as_dict(row):
        *numbers, valve, speed = row.tolist()
        named = zip(schema.features, numbers, strict=False)
        return {f.name: v for f, v in named if not np.isnan(v)} | {
            "valve_open": bool(valve),
            "speed": schema.features[-1].categories.name(int(speed)),
        }

    return x, y, [as_dict(row) for row in x], [schema.classes.name(int(code)) for code in y]


@pytest.fixture(scope="session")
def spells():
    """Labels come in spells of about 20 rows, so the last one says more than the features."""
    random = np.random.default_rng(0)
    y = np.cumsum(random.random(8000) < 0.05) % 2
    x = random.normal(y[:, None] * 0.8, 1, (len(y), 4))
    return [
        (dict(zip("abcd", row, strict=True)), label)
        for row, label in zip(x.tolist(), y.tolist(), strict=True)
    ]
