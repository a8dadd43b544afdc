import io
import random

import pytest
from taking_in import complaint, form_of, good_rows, members, parsed, rejected

from labjobs import NUMBERS, SOGOU, TEXT
from workflows.intake import Source, blocks, examine

PROSE = "今天天气很好，我们一起去图书馆看书，然后回家吃饭。\n"
TRADITIONAL = "今天天氣很好，我們一起去圖書館看書，然後回家吃飯。\n"
ASCII = b"plain words on a line\n" * 250_000


def text_of(data, encoding=None):
    return "".join(line + "\n" for (line,) in good_rows(data, TEXT, encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "words",
    ["电影", "联通", "小说", "谢谢", "学", "目录", "hello 微笑", "臺灣", TRADITIONAL.strip()],
)
def test_a_word_or_two_of_chinese(words, encoding):
    assert text_of(f"{words}\n".encode(encoding)) == f"{words}\n"


@pytest.mark.parametrize("words", ["café", "Ame\u0301lie", "£5", "3 μm", "привет", "Łódź", "😀"])
def test_other_writing_in_utf8(words):
    assert form_of(words.encode(), TEXT).canonical


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings(encoding):
    assert good_rows("12\r\n-3".encode(encoding), NUMBERS) == [(12,), (-3,)]


@pytest.mark.parametrize(
    ("encoding", "damage", "reason"),
    [
        ("utf-8", b"\xe7\x94", "invalid UTF-8"),
        ("gbk", b"\x81", "invalid GBK"),
        ("utf-16-le", b"\x00\xd8", "invalid UTF-16"),
    ],
)
def test_invalid_bytes_cost_only_their_line(encoding, damage, reason):
    good = ("a" * 30 + PROSE).encode(encoding)
    result = parsed(good + damage + "\n".encode(encoding) + good, TEXT)
    assert rejected(result) == [(2, reason)]
    assert result.rows.height == 2


def test_a_stray_byte_in_ascii_is_a_bad_row():
    assert rejected(parsed(b"1\n2\xe9\n3\n", NUMBERS)) == [(2, "invalid UTF-8")]


def test_gbk_is_found_amid_megabytes_of_ascii():
    data = ASCII + "小说\n".encode("gbk") + ASCII[: len(ASCII) // 2]
    assert form_of(data, TEXT).description == "text, GBK"
    assert members(data, TEXT)["in.txt"] == data.decode("gbk").encode()


@pytest.mark.parametrize(
    ("data", "remote"), [(ASCII, True), (PROSE.encode() * 99_999, False)], ids="ab"
)
def test_a_large_file_is_judged_by_a_few_windows(data, remote):
    class Counting(io.BytesIO):
        def read(self, size=-1):
            sizes.append(len(part := super().read(size)))
            return part

    sizes = []
    assert examine(Source("x", len(data), lambda: Counting(data), remote), TEXT, None).canonical
    assert 0 < sum(sizes) < 400_000


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TRADITIONAL * 3, "big5"),
        ("Un élève naïve à la fenêtre\n", "cp1252"),
        ("Привет, как дела у тебя сегодня\n", "cp1251"),
        ("今日はとても良い天気ですね。図書館へ行きましょう。\n", "shift_jis"),
    ],
)
def test_other_encodings_must_be_named(text, encoding):
    assert "--encoding" in complaint(text.encode(encoding), TEXT)
    assert text_of(text.encode(encoding), encoding) == text


def test_a_bom_outranks_the_option():
    assert text_of(PROSE.encode("utf-8-sig"), "gbk") == PROSE


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_unknown_encoding(encoding):
    assert f"--encoding {encoding}, which is not a known" in complaint(b"a", TEXT, encoding)


@pytest.mark.parametrize("dataset", [TEXT, SOGOU])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"%PDF-1.7\n", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (random.Random(0).randbytes(2000), "binary"),
        (bytes(2000), "binary"),
    ],
    ids=["pdf", "xls", "random", "zeros"],
)
def test_files_that_are_not_text(data, words, dataset):
    assert words in complaint(data, dataset)


def test_line_ends_and_characters_may_straddle_chunks():
    data = "电\r\n\r影\n\r\n网".encode("gbk")
    chunks = (data[at : at + 1] for at in range(len(data)))
    assert b"".join(blocks.utf8_blocks(chunks, "gb18030", 99)) == "电\n\n影\n\n网\n".encode()


def test_the_limit_on_a_line(monkeypatch):
    monkeypatch.setattr(TEXT, "max_line_bytes", 3 << 20)
    book = "书" * (1 << 20)
    assert text_of(book.encode("gbk")) == book + "\n"
    assert "longer than the limit of 3 MB" in complaint((book + "书").encode("gbk"), TEXT)
