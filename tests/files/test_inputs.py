from gns_studio.files.inputs import expand


def test_a_folder_gives_its_images_in_order_and_nothing_hidden(tmp_path):
    for name in ("b.PNG", "a.jpg", "notes.txt", "._a.jpg", ".cache/c.png", "sub/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = [path.relative_to(tmp_path).as_posix() for path in expand([tmp_path / "notes.txt", tmp_path])]
    assert found == ["notes.txt", "a.jpg", "b.PNG", "sub/c.png"]
