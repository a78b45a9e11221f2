"""Fetching named sets: from a name in the catalogue, or an id on the hub, to files."""
