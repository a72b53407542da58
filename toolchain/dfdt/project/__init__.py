"""dfdt.toml, and from a source to a model and its rows."""
