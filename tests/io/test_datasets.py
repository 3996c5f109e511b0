import codecs

from gns_studio.io.datasets import writing


def test_excel_can_tell_that_the_manifest_is_utf_8(tmp_path):
    with writing(tmp_path, {}, ["name"], 1) as dataset:
        dataset.add(dataset.new_label("字"), 1, b"picture", ["字"])
    expected = '"file","label","name"\r\n"字/1.png","字","字"\r\n'
    assert (tmp_path / "manifest.csv").read_bytes() == codecs.BOM_UTF8 + expected.encode()
