"""Tell what a file holds from its first bytes, because its name may be wrong."""

import re

from gns_studio.errors import InputError
from gns_studio.io.pictures import IMAGE_START
from gns_studio.io.strokes.point_tables import is_table

HEAD_BYTES = 65_536
_TEXT = rb"(?i)(?:\xef\xbb\xbf)?\s*+"
_SUFFIXES = {
    IMAGE_START: ".png",
    _TEXT + rb"(?:<[?!][^>]*+>\s*+)*+<(?:\w+:)?ink[\s>]": ".inkml",
    _TEXT + rb"<": ".svg",
    _TEXT + rb"[\[{]": ".json",
    _TEXT + rb'"?START[",; \t]*(?:[\r\n]|$)': ".txt",
}
_REFUSED = {
    _TEXT + rb"\Z": "There is nothing in it.",
    rb"PK\x03\x04|PK\x05\x06": "This is a zip archive, or a document saved as one. Unpack it, or export a PNG.",
    rb"\x1f\x8b": "This is compressed with gzip. Unpack it first.",
    rb"%PDF|%!PS": "This is a PDF or PostScript file. Export the page as PNG or SVG.",
    rb"\x89HDF": "This is an HDF5 file, not a character. If it is a session, open it as one.",
    rb"\x93NUMPY": "This is a NumPy array. Save it as a PNG image, or with numpy.savez if it has sketch-rnn's strokes.",
    rb"\{\\rtf": "This is rich text. Save it as plain text.",
    rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}": "This is UTF-16 or UTF-32 text. Save it again as UTF-8.",
    _TEXT + rb"<(?:!doctype\s+)?html": "This is a web page. Download the image or the strokes themselves.",
    rb"version https://git-lfs": "This is a Git LFS pointer. Run `git lfs pull` to get the file itself.",
}


def true_suffix(head: bytes) -> str:
    """One for its kind of file, or "" where the bytes do not say. Raises for the usual kinds that we cannot read."""
    if re.match(rb"(?s)PK\x03\x04.{26}[^\0/]{1,200}?\.npy", head):
        return ".npz"
    suffix = next((suffix for pattern, suffix in _SUFFIXES.items() if re.match(pattern, head)), "")
    if not suffix and is_table(in_ascii(head).encode()):
        return ".csv"
    for pattern, cause in _REFUSED.items():
        if re.match(pattern, head):
            raise InputError(cause)
    return suffix


def in_ascii(head: bytes) -> str:
    """Enough to find a word in text of any encoding, though it is cut short."""
    return head.replace(b"\0", b"").decode("ascii", "ignore")
