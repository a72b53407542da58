"""What the cells of each column are, and which column is the label."""
