"""A reader for each format, each of which gives named columns of cells."""
