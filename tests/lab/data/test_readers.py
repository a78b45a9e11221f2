import gzip
import tomllib

from lab.data.examples import read_examples
from lab.data.formats import files, readers, tables


def test_a_new_format_is_one_function_and_one_line(write, monkeypatch):
    def read_toml(path, choices, notices, progress):
        records = tomllib.loads(files.read_text(path, choices.encoding, notices, progress))["row"]
        return tables.from_records(path.name, enumerate(records, 1), notices, "record")

    monkeypatch.setitem(readers.FORMATS, read_toml, (".toml",))
    write("set/train.toml", 'row = [{review = "Fine", class = "up"}]')
    path = write("set/test.toml.gz", gzip.compress(b'row = [{review = "Dull", class = "down"}]'))
    rows = read_examples(path.parent, split="test")
    assert [(row.text, row.label) for row in rows] == [("Dull", "down")]


def test_a_sentence_left_out_of_several_conll_files_is_named_by_its_file(write):
    write("set/a.conll", "Anna B-PER\nsings O\n")
    path = write("set/b.conll", "Rome B-LOC\nfell O\n\nIt O\nburned\n")
    rows = read_examples(path.parent)
    assert [row.text for row in rows] == ["Anna sings", "Rome fell"]
    assert [row.place for row in rows.left_out] == ["b.conll line 4"]
