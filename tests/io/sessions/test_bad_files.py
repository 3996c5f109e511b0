"""A file that we cannot open is told apart from the other kinds, and left as it is."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from gns_studio.errors import SessionError
from gns_studio.io.sessions.items import Character
from gns_studio.io.sessions.schema import FORMAT_VERSION
from gns_studio.io.sessions.storage import add_to_session, read_session
from tests.cli.test_commands import run
from tests.sessions import assert_same

GOOD = Path(__file__).parent / "formats" / f"{FORMAT_VERSION}.h5"
COLUMN = "parses/fit"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copyfile(GOOD, tmp_path / "work.h5"))


def assert_refused(path, words):
    before = path.read_bytes()
    with pytest.raises(SessionError, match=rf"work\.h5 .*{words}"):
        read_session(path)
    if not words.endswith("damaged"):
        with pytest.raises(SessionError, match=words):
            add_to_session(path, [Character("new")])
    assert path.read_bytes() == before


def test_a_newer_format_says_to_update_whatever_it_holds(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
        del file["items"]
    assert_refused(path, f"newer GNS Studio, in format {FORMAT_VERSION + 1}")


@pytest.mark.parametrize("their_format", [None, "naïve", np.bytes_("other"), 3, [1, 2], h5py.Empty("f")], ids=str)
def test_another_programs_hdf5_is_not_called_damaged(path, their_format):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["items"] = [1, 2]
        if their_format is not None:
            file.attrs["format"] = their_format
    assert_refused(path, "from another program")


@pytest.mark.parametrize(("content", "words"), [(b"", "it is empty"), (b"name,fit\n", "not an HDF5 file")])
def test_a_file_that_is_not_hdf5_says_so(path, content, words):
    path.write_bytes(content)
    assert_refused(path, words)


def test_a_missing_file_and_a_folder_say_so(tmp_path):
    for path, words in ((tmp_path / "gone.h5", "No such file"), (tmp_path, "not a file")):
        with pytest.raises(SessionError, match=words):
            read_session(path)


def test_a_command_refuses_a_damaged_session_before_its_work(path):
    with h5py.File(path, "r+") as file:
        file["searches/parses"][0] = -5
    result = run("sample", "-n", 1, "--session", path)
    assert (result.exit_code, result.stdout) == (1, "") and "is damaged" in result.stderr


@pytest.mark.parametrize("length", [8, 40, 3000, 50_000, -1])
def test_a_truncated_file_is_damaged(path, length):
    path.write_bytes(path.read_bytes()[:length])
    assert_refused(path, "is damaged")


def test_a_flipped_bit_is_never_read_as_other_data(path):
    content, good, refused = path.read_bytes(), read_session(path).items, 0
    places = np.random.default_rng(0).integers(len(content), size=30)
    for place in places:
        flipped = bytearray(content)
        flipped[place] ^= 1 << place % 8
        path.write_bytes(flipped)
        try:
            assert_same(read_session(path).items, good)  # It fell in unused space.
        except SessionError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > len(places) / 2


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (COLUMN, None),
        (COLUMN, lambda values: values[1:]),
        (COLUMN, lambda values: values[0]),
        (COLUMN, lambda values: np.full(len(values), b"text")),
        ("items/character", lambda values: values + 100),
        ("searches/parses", lambda values: values - 1),
        ("paths/points_offsets", lambda values: values[::-1]),
        ("runs/chains", lambda values: values * 0),
    ],
)
def test_tables_that_were_edited_out_of_step_are_damage(path, name, change):
    with h5py.File(path, "r+") as file:
        values = file.pop(name)[:]
        if change:
            file[name] = change(values)
    assert_refused(path, "is damaged")


def test_a_column_that_claims_terabytes_is_not_read(path):
    with h5py.File(path, "r+") as file:
        del file[COLUMN]
        file.create_dataset(COLUMN, (10**12,), float, chunks=True)
    assert_refused(path, "is damaged")


@pytest.mark.parametrize("how", ["column link", "table link", "soft link", "storage", "virtual"])
def test_data_in_other_files_is_never_followed(path, how):
    other = str(shutil.copyfile(path, path.with_name("other.h5")))
    with h5py.File(path, "r+") as file:
        values = file.pop(COLUMN)[:]
        if how == "column link":
            file[COLUMN] = h5py.ExternalLink(other, COLUMN)
        elif how == "table link":
            del file["parses"]
            file["parses"] = h5py.ExternalLink(other, "parses")
        elif how == "soft link":
            file["other"], file[COLUMN] = h5py.ExternalLink(other, "/"), h5py.SoftLink(f"/other/{COLUMN}")
        elif how == "storage":
            file.create_dataset(COLUMN, data=values, external=str(path.with_name("fit.bin")))
        else:
            layout = h5py.VirtualLayout(values.shape, values.dtype)
            layout[:] = h5py.VirtualSource(other, COLUMN, values.shape)
            file.create_virtual_dataset(COLUMN, layout)
    assert_refused(path, "points to other files")
