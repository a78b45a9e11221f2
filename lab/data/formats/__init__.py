"""File formats: from a file's bytes to a table, to running text or to word vectors."""
