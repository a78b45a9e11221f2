import gzip
import io
import random
import tarfile
import zipfile

import pytest

from lab.data import limits
from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.errors import DataError
from lab.progress import Stopped


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, contents in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    return path


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture(params=["set.zip", "set.tar.gz"])
def archive(request, tmp_path, home):
    return tmp_path / request.param


def test_a_packed_folder_of_classes(archive):
    pack(archive, {"set/up/1.txt": b"high", "set/down/1.txt": b"low", "__MACOSX/._1": b"\0"})
    assert [(row.text, row.label) for row in read_examples(archive)] == [
        ("low", "down"),
        ("high", "up"),
    ]


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:/out.txt", ""])
def test_nothing_is_unpacked_outside_its_folder(archive, tmp_path, name):
    pack(archive, {"fine.txt": b"text", name or str(tmp_path / "out.txt"): b"text"})
    with pytest.raises(DataError, match="outside its folder"):
        open_corpus(archive)
    assert files_under(tmp_path) == [archive]


def test_links_are_refused(tmp_path, home):
    link = tarfile.TarInfo("a.txt")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(DataError, match="holds a link"):
        open_corpus(tmp_path / "a.tar")


def test_what_swells_too_much_is_refused(archive, home, write, monkeypatch):
    monkeypatch.setattr(limits, "SWELLING_FREE_BYTES", 10**5)
    padding = b"a" * 2 * 10**6
    workbook = pack(archive.with_name("b.zip"), {"sheet.xml": padding}).read_bytes()
    for path in [
        pack(archive, {"a.csv": padding}),
        write("a.csv.gz", gzip.compress(padding)),
        write("a.xlsx", workbook),
    ]:
        with pytest.raises(DataError, match="unpacks to more than"):
            read_examples(path)
    assert files_under(home) == []


@pytest.mark.parametrize("limit", ["ARCHIVE_BYTES", "ARCHIVE_FILES", "TABLE_BYTES", "TABLE_ROWS"])
def test_each_limit_is_held(archive, monkeypatch, limit):
    pack(archive, {"a.csv": b"text,label\na,x\nb,y\n", "README": b""})
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match="than the limit"):
        read_examples(archive)


@pytest.mark.parametrize("damage", ["cut", "deleted"])
def test_unpacked_files_that_were_damaged_are_unpacked_again(archive, home, damage):
    rows = "text,label\n" + "".join(f"row {n},{n % 2}\n" for n in range(300))
    pack(archive, {"a.csv": rows.encode(), "b.csv": rows.encode()})
    assert len(read_examples(archive)) == 600
    file = next(home.rglob("a.csv"))
    file.write_text(rows[:1000]) if damage == "cut" else file.unlink()
    assert len(read_examples(archive)) == 600


def test_windows_slashes_divide_folders(archive):
    pack(archive, {"up\\1.txt": b"high", "down\\1.txt": b"low"})
    assert read_examples(archive).labels == ("down", "up")


def test_no_file_replaces_another(archive):
    pack(archive, {"a/1.txt": b"first", "a\\1.txt": b"second"})
    with pytest.raises(DataError, match="twice"):
        open_corpus(archive)


def test_stop_works_within_one_large_file(archive, home):
    def stop_half_way(doing, share):
        if doing.startswith("Unpacking") and 0.4 < share < 0.9:
            raise Stopped

    pack(archive, {"a.txt": random.Random(0).randbytes(4 * 10**6)})
    with pytest.raises(Stopped):
        open_corpus(archive, progress=stop_half_way)
    assert files_under(home) == []


def test_a_cut_archive_is_called_damaged(archive, home):
    whole = pack(archive, {"a.txt": random.Random(0).randbytes(10**5)}).read_bytes()
    archive.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(DataError, match="damaged or cut short"):
        open_corpus(archive)
    assert files_under(home) == []


def test_a_password_is_named(tmp_path, home):
    packed = bytearray(pack(tmp_path / "a.zip", {"a.txt": b"text"}).read_bytes())
    packed[packed.index(b"PK\x01\x02") + 8] |= 1  # the directory's flag for encryption
    (tmp_path / "a.zip").write_bytes(packed)
    with pytest.raises(DataError, match="has a password"):
        open_corpus(tmp_path / "a.zip")
