import pytest

from wayside.errors import WaysideError
from wayside.tables import streams

WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
WORDS = ["bus", "café", "naß", "µJ", "°C", "año", "Ø", "€", "l’été", "« café\u00a0»", "SÃO", "œil"]


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content):
        (tmp_path / "t.csv").write_bytes(content)
        return "".join(streams.read_lines(tmp_path / "t.csv"))

    return saved_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
def test_a_small_file_with_one_accent_is_read_exactly(read, encoding):
    for word in WORDS if encoding == "cp1252" else [*WORDS, "łódź", "卡车", "🚗"]:
        for text in (
            f"level,label\n1,{word}",
            f"1.250000\t2.500000\t{word}\n",
            f"# {word}\nversion = 1\n",
        ):
            assert read(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("encoding", WIDE)
def test_numbers_alone_are_text(read, encoding):
    assert read(("1.5,2.25,1\n" * 20).encode(encoding)) == "1.5,2.25,1\n" * 20


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_on_the_last_line_of_a_long_file(read, encoding):
    text = "1.25,car\n" * 40_000 + "2,café\n"
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("padding", [b"", b"\x1a", b"\0" * 512])
def test_padding_and_a_header_that_looks_like_a_bitmaps_are_text(read, padding):
    for text in ("level,label\n1,café\n", "BMI,label\n1,café\n"):
        assert read(text.encode() + padding) == text


@pytest.mark.parametrize(("first", "second"), [(1, 1), (9, 1), (1, 9)])
def test_files_joined_from_two_encodings_are_refused(read, first, second):
    with pytest.raises(WaysideError, match=r"t\.csv.*mixed.*UTF-8"):
        read("1,café\n".encode() * first + "2,café\n".encode("cp1252") * second + b"3,bus\n")
