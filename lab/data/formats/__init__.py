"""File formats: from a file's bytes to a `Table`, which knows nothing of tasks or labels.

To add a format, write one function, and give it a line in `readers.FORMATS` with its endings:

    def read_yaml(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
        records = yaml.safe_load(files.read_text(path, choices.encoding, notices, progress))
        return tables.from_records(path.name, enumerate(records, 1), notices, "record")

    read_yaml: (".yaml", ".yml"),

`files.read_text` and `files.open_bytes` see to compression and the limits on size.
`tables.from_records` takes named fields, and `tables.from_grid` takes rows of cells and finds their
header. Folders, archives, splits, columns and labels then work as they do for every other format.
"""
