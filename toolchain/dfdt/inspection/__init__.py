"""A model and a run, as people see them: text, JSON, a picture and a report.

`state` alone knows how the learner lays out its bytes. It gives the plain values of `parts`, which
the other modules put into words and shapes.
"""
