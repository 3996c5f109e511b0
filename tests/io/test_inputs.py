import gzip
import os

import pytest

from gns_studio.io import inputs
from gns_studio.io.inputs import expand, read_file, read_pasted
from tests.support import TEE, png, stroke_text

LINE = '{"strokes": [[[0, 0], [9, 9]]]}\n'


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def found_in(folder):
    return [path.relative_to(folder).as_posix() for path in expand([folder])]


def test_a_folder_gives_its_inputs_in_natural_order_and_nothing_hidden(tmp_path):
    wanted = ["a.jpg", "B.PNG", "c2/x.svg", "c10/deep/x.ndjson", "d.png", "d2.png", "d10.png", "phone.HEIC"]
    hidden = ["._a.jpg", ".cache/c.png", "__MACOSX/a.jpg", "Thumbs.db", "work.h5"]
    fill(tmp_path, dict.fromkeys(wanted[::-1] + hidden, ""))
    assert found_in(tmp_path) == wanted


def test_notes_and_settings_in_a_folder_are_passed_over_but_stroke_files_never(tmp_path):
    text = stroke_text(TEE)
    strokes = {"a.txt": text, "b.txt": text.encode("utf-16"), "c.txt": text[9:], "d.json": LINE}
    strokes["e.txt"] = '"START";""\n"1";"2";"3"\n"BREAK";""\n'
    fill(tmp_path, strokes | {"notes.txt": "Start at 9. Break 10 min.", "settings.json": '{"strokes": 3}'})
    assert found_in(tmp_path) == list(strokes)


def test_paths_that_are_named_are_kept_in_their_order_whatever_they_are(tmp_path):
    fill(tmp_path, {"notes.txt": "", "empty/.DS_Store": ""})
    paths = [tmp_path / name for name in ("notes.txt", "missing.png", "empty")]
    assert list(expand(paths)) == paths
    errors = [each.error for path in paths for each in read_file(path)]
    assert "nothing in it" in errors[0] and "No such file" in errors[1] and "folder holds no image" in errors[2]


@pytest.mark.skipif(os.name != "posix", reason="It needs links and pipes.")
def test_a_loop_ends_and_a_broken_link_or_a_pipe_is_an_error(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "gone.png").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.txt")
    gone, pipe = (each for path in expand([tmp_path]) for each in read_file(path))
    assert "No such file" in gone.error and "pipe" in pipe.error


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.txt", "a.ndjson", "a"])
def test_contents_decide_the_format_and_not_the_name(tmp_path, name):
    def read(content):
        fill(tmp_path, {name: content})
        (only,) = read_file(tmp_path / name)
        assert (only.source, only.name, only.line, only.error) == (str(tmp_path / name), "a", None, "")
        return only

    assert read(png(TEE)).picture == png(TEE)
    for text in (LINE, "START\n0,0,0\n9,-9,0\nBREAK", '<svg><path stroke="red" d="M0 0 9 9"/></svg>'):
        for each in (read(text), *read_pasted(text)):
            assert [path.tolist() for path in each.drawing.paths] == [[[0, 0], [9, 9]]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "nothing in it"),
        (b"\xef\xbb\xbf\r\n ", "nothing in it"),
        *((LINE.encode(encoding), "UTF-16") for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        (gzip.compress(LINE.encode()), "gzip"),
        (b"PK\x03\x04", "zip archive"),
        (b"%PDF-1.7", "PDF"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"{\\rtf1 START", "rich text"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1", "LFS"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["a.png", "a.jsonl"])
def test_a_file_that_is_something_else_is_told_so(tmp_path, name, content, words):
    fill(tmp_path, {name: content})
    (only,) = read_file(tmp_path / name)
    assert words in only.error and only.picture is only.drawing is None


@pytest.mark.parametrize("brand", [b"heic", b"heix", b"mif1", b"avif"])
def test_a_phone_photo_is_a_picture(tmp_path, brand):
    fill(tmp_path, {"a": b"\0\0\0\x18ftyp" + brand})
    assert next(read_file(tmp_path / "a")).picture.endswith(brand)


def test_pasted_prose_gets_the_list_of_formats():
    (only,) = read_pasted("Dear all")
    assert "Omniglot text" in only.error and only.source == "Pasted"


@pytest.mark.parametrize("start", [b"\x89PNG", b"<svg>", b"START\n"])
def test_a_huge_file_is_refused_by_its_size(tmp_path, start, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_IMAGE_BYTES", inputs.MAX_TEXT_BYTES)
    with (tmp_path / "a").open("wb") as file:
        file.write(start)
        file.truncate(inputs.MAX_TEXT_BYTES + 1)
    assert "over 10 MB" in next(read_file(tmp_path / "a")).error
