"""From a learner's shape and budget to its C, compiled for this machine."""
