"""Read the ink in a photo, a scan or a page."""

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".heic", ".heif", ".avif")
IMAGE_START = (
    rb"(?s)\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM....\0\0|GIF8[79]a|RIFF....WEBP"
    rb"|....ftyp(?:hei|hev|mif1|msf1|avi)"
)
