"""Labelled rows: from a table's columns to a task's texts and labels."""
