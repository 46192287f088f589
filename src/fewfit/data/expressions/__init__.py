"""What users write as arithmetic: one parser, and the tree that it makes. Their text is never run."""
