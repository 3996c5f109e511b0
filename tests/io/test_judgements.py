import h5py
import numpy as np
import pytest
from scipy.io import savemat

from gns_studio.errors import InputError
from gns_studio.io.judgements import read_judgements

NAMES = ["Korean 4", "é", "c"]
MATRIX = np.array([[1, 0.5, 0.25], [0.5, 0.75, 0], [0.25, 0, 1]])
BARE = "1,0.5,0.25\n0.5,0.75,0\n0.25,0,1\n"
NAMED = ",Korean 4,é,c\nKorean 4,1,0.5,0.25\né,0.5,0.75,0\nc,0.25,0,1\n"
COLUMNS = ("left", "right", "said")
TRIALS = "who,left,right,said\n1,c,é,same\n1,é,c,different\n2,c,é,D\n2,é,c,0\n2,c,c,TRUE\n2,c,c,\n1,Korean 4,c,no\n"


@pytest.fixture
def read(tmp_path):
    def reading(content, names=NAMES, **options):
        (tmp_path / "people.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_judgements(tmp_path / "people.csv", names, **options).similarity

    return reading


@pytest.mark.parametrize(
    "content",
    [
        BARE,
        NAMED,
        NAMED.encode("utf-8-sig"),
        NAMED.replace(",", "\t").encode("utf-16"),
        NAMED.encode("cp1252"),
        "Similarity,2026\n\n" + NAMED,
        "Similarity,by,adults,2026\n" + NAMED,
        "Study 1\n" + "".join(f",,{row}\n" for row in NAMED.splitlines()),
        NAMED.replace(",", "\t").replace("\n", "\r\n"),
        NAMED.replace("é", "e\u0301").replace("\n", "\r"),
        "sep=;\n" + NAMED.replace(",", ";").replace(".", ","),
        "Study 1\n\n" + NAMED.replace("\n", ",,\n") + ",,,\n",
        "# by savetxt\n" + BARE.replace(",", "  ").replace("0.5", "5e-01"),
        BARE.replace(",", ";").replace(".", ",").replace("0,25", "25%"),
        "Korean 4,é,c\n" + BARE,
        NAMED.partition("\n")[2],
        '"Korean.4" "é" "c"\n"Korean.4" 1 0.5 0.25\n"é" 0.5 0.75 0\n"c" 0.25 0 1\n',
        ",0,1,2\n0,1,0.5,0.25\n1,0.5,0.75,0\n2,0.25,0,1\n",
        NAMED + "Total,1.75,1.25,1.25\n",
        NAMED.replace("\n", ",a note\n"),
        "V1,V2,V3\n" + BARE,
        "name,C.png,korean_04,É\né,0,0.5,0.75\nc,1,0.25,0\nKorean 4,0.25,1,0.5\n",
        "1\n0.5,0.75\n0.25,0,1\n",
        "1,0.5,0.25\nNA,0.75,0\n,NaN,1\n",
        "1,0.25,0.5\n0.75,0.75,-1\n0,1,1\n",
        ",z,Korean 4,é,c\nz,9,9,9,9\nKorean 4,9,1,0.5,0.25\né,9,0.5,0.75,0\nc,9,0.25,0,1\n",
    ],
)
def test_a_matrix_is_the_same_however_it_was_saved(read, content):
    assert (read(content) == MATRIX).all()


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('"1,200",950\n950,7\n', 1200),
        ("1.200;950\n950;7,5\n", 1200),
        ("1.200,5;950\n950;7\n", 1200.5),
        ("1 200;950\n950;7\n", 1200),
        ("1,200\t950\n950\t7.5\n", 1200),
        ('"1,200",950\n950,"7,5"\n', 1.2),
        ("1,200;950\n950;7\n", 1.2),
        ("1.200,950\n950,7\n", 1.2),
        ("1.200\t3\n3\t7\n", 1.2),
        ("1.200;3\n3;0.750\n", 1.2),
    ],
)
def test_the_other_numbers_tell_thousands_from_decimals(read, content, first):
    assert read(content, ["a", "b"])[0, 0] == first


def test_names_that_are_numbers_are_told_from_values(read):
    assert (read(",3,1,2\n3,1,0.25,0\n1,0.25,1,0.5\n2,0,0.5,0.75\n", ["1", "2", "3"]) == MATRIX).all()
    assert read("0,1,2\n1,0,3\n2,3,0\n", ["0", "1", "2"]).tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_the_smallest_triangle_is_read(read):
    assert read("0,9\n0,5;0,75\n", ["a", "b"]).tolist() == [[0.9, 0.5], [0.5, 0.75]]


def test_a_character_that_people_did_not_judge_has_no_cells(read):
    found = read(NAMED, [*NAMES, "d"])
    assert (found[:3, :3] == MATRIX).all() and np.isnan(found[3]).all()


def test_names_that_are_left_out_are_reported(read, tmp_path):
    read(TRIALS + "1,c,Koraen 4,same\n", columns=COLUMNS)
    assert read_judgements(tmp_path / "people.csv", NAMES, COLUMNS).others == ["Koraen 4"]


def test_trials_give_the_share_of_answers_that_are_same(read):
    expected = [[np.nan, np.nan, 0], [np.nan, np.nan, 0.25], [0, 0.25, 1]]
    for content in (TRIALS, TRIALS * 2, "Study 1\n" + TRIALS.replace(",", ";").replace("said", "Said")):
        np.testing.assert_equal(read(content, columns=COLUMNS), expected)


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("\n", None, "nothing in it"),
        ("1,2\n3,4\n", None, "2 rows for 3 characters"),
        (BARE.replace("0.75", "0.7.5"), None, "Line 2 has '0.7.5'"),
        (BARE.replace("0.75", "inf"), None, "not a number"),
        (BARE.replace("0.75,", ""), None, "Line 2 has 2 cells"),
        (NAMED.replace("Korean 4", "Korean 5"), None, "'Korean 5', which no character is named, and lacks 'Korean 4'"),
        (NAMED.replace("\nc", "\né"), None, "'é' twice"),
        (TRIALS, None, "--columns"),
        (TRIALS, ("left", "right", "key"), "no column named 'key'"),
        (TRIALS, ("left", "left", "said"), "three different"),
        (TRIALS + "1,c,c,maybe\n", COLUMNS, "Line 9 has the answer 'maybe'"),
        (b"PK\x03\x04", None, "workbook"),
        (BARE.encode("utf-16-le"), None, "encoding is unknown"),
        ("1.200;950;3\n950;1.150;3\n3;3;3\n", None, "1.150 could be a decimal or a number of thousands"),
        ("1,200\t950\t3\n950\t7\t3\n3\t3\t3\n", None, "1,200 could be"),
        (b"MATLAB 5.0 cut short", None, "cannot be read as a MAT file"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, columns, cause):
    with pytest.raises(InputError, match=f"people.csv: .*{cause}"):
        read(content, columns=columns)


def test_mat_files_old_and_new_give_the_matrix_of_the_right_size(tmp_path):
    path = tmp_path / "people.mat"
    for variables in ({"x": MATRIX, "n": 3, "y": np.eye(2)}, {"rt_M": 1 - MATRIX, "acc_M": MATRIX}):
        savemat(path, variables)
        assert (read_judgements(path, NAMES).similarity == MATRIX).all()
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update(a=MATRIX, b=1 - MATRIX, elsewhere=h5py.ExternalLink(tmp_path / "other.h5", "/a"))
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    assert (read_judgements(path, NAMES, variable="a").similarity == MATRIX).all()
    with pytest.raises(InputError, match=r"several matrices: 'a', 'b'\. Choose one with --variable"):
        read_judgements(path, NAMES)
    with pytest.raises(InputError, match=r"no 2x2 matrix\. Its arrays: 'a \(3x3\)'"):
        read_judgements(path, NAMES[:2])
