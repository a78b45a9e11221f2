import zipfile
from pathlib import Path

import numpy as np
import pytest

from lab.data.formats.vectors import is_vector_file, read_vectors
from lab.errors import DataError
from tests import references

WORDS = ["the", "café", "2024", "猫", ",", "#", *(f"w{n}" for n in range(3000))]


@pytest.fixture(scope="module")
def reference():
    vectors = references.gensim().KeyedVectors(25)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 25)))
    return vectors


@pytest.mark.parametrize("packed", ["", ".gz", ".bz2"])
@pytest.mark.parametrize("options", [{"binary": True}, {}, {"write_header": False}])
def test_what_gensim_writes(reference, tmp_path, options, packed):
    path = tmp_path / f"vectors{packed}"
    reference.save_word2vec_format(str(path), **options)
    assert is_vector_file(path)
    words, vectors = read_vectors(path)
    assert (words, vectors.dtype) == (WORDS, np.float32)
    np.testing.assert_array_equal(vectors, reference.vectors)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("crime-and-punishment.vec", {}),
        ("lee_fasttext.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_the_real_files_that_come_with_gensim(name, options):
    expected = references.gensim().KeyedVectors.load_word2vec_format(
        references.gensim("test.utils").datapath(name), **options
    )
    path = Path(references.gensim("test.utils").datapath(name))
    assert is_vector_file(path)
    words, vectors = read_vectors(path)
    assert words == expected.index_to_key
    np.testing.assert_array_equal(vectors, expected.vectors)


def test_the_original_tools_binary_files_have_line_ends(write):
    rows = np.frombuffer(b"\n \n?" * 4, "<f4").reshape(2, 2)  # numbers that look like separators
    path = write(
        "a.bin", b"2 2\nup " + rows[0].tobytes() + b"\xc3\xa9 " + rows[1].tobytes() + b"\n"
    )
    path.write_bytes(path.read_bytes().replace(b"\xc3", b"\n\xc3"))
    expected = references.gensim().KeyedVectors.load_word2vec_format(str(path), binary=True)
    words, vectors = read_vectors(path)
    assert words == expected.index_to_key == ["up", "é"]
    np.testing.assert_array_equal(vectors, expected.vectors)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["", "3 2\r\n"])
def test_odd_words_and_windows_text(write, encoding, header):
    path = write("a.vec", f"{header}up 1 2 \r\n. . . 3 4\r\n\xa0 5 6e-1\r\n\r\n", encoding)
    assert is_vector_file(path)
    words, vectors = read_vectors(path)
    assert words == ["up", ". . .", "\xa0"]
    np.testing.assert_allclose(vectors, [[1, 2], [3, 4], [5, 0.6]])


def test_a_zip_with_one_file_of_vectors(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("glove.txt", "up 1 2\n")
        archive.writestr("about.txt", "Some vectors.\n")
    assert is_vector_file(tmp_path / "a.zip")
    assert read_vectors(tmp_path / "a.zip")[0] == ["up"]


def test_a_repeated_word_keeps_its_first_vector(write):
    with pytest.warns(UserWarning, match="repeats 1 word"):
        assert read_vectors(write("a.txt", "up 1 2\nup 3 4\n"))[1].tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "no vectors"),
        (b"up 1 2\ndown 3\n", "Line 2"),
        (b"up 1 2\ndown 3 4 5\n", "Line 2"),
        (b"2 2\nup 1 2\ndown 3 x\n", "Line 3"),
        (b"up 1 2\ndown nan 4\n", "“down”.* not finite"),
        (b"3 2\nup 1 2\n", "1 of the 3 vectors"),
        (b"2 2\nup " + bytes(8) + b"down " + bytes(3), "cut short"),
        (b"999999999999 300\nup " + bytes(1200), "larger than the limit"),
        (b"\xba\x16\x4f\x2f" + bytes(50), "use its .vec file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files(write, contents, message):
    with pytest.raises(DataError, match=message):
        read_vectors(write("a.bin", contents))


@pytest.mark.parametrize("contents", [b"", b"Plain prose.\n", b"text,label\na,1\n", bytes(500)])
def test_other_files_are_not_vectors(write, tmp_path, contents):
    assert not is_vector_file(write("a.txt", contents))
    assert not is_vector_file(tmp_path)
    assert not is_vector_file(Path("owner/model"))


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u3000", ""])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("options", [{"binary": True}, {}, {"write_header": False}])
def test_a_space_may_be_a_word(tmp_path, options, place, space):
    words = ["é", "dog"]
    words.insert(place, space)
    written = references.gensim().KeyedVectors(2)
    written.add_vectors(words, np.array([[1, 0], [0, 1], [0.5, 2]]))
    written.save_word2vec_format(str(path := tmp_path / "vectors"), **options)
    assert is_vector_file(path)
    found, vectors = read_vectors(path)
    assert (found, vectors.tolist()) == (words, written.vectors.tolist())
