"""Video files and directories as sources."""

import cv2
import numpy as np
import pytest

from biogui.capture import DirectorySource, SourceError, parse_source


def make_image(level):
    return np.full((48, 64, 3), level, np.uint8)


def get_gray_level(image):
    return None if image is None else round(image.mean(), -1)


@pytest.fixture
def video_source(tmp_path):
    path = tmp_path / "A visit.AVI"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 50, (64, 48))
    for level in (50, 100, 150):
        writer.write(make_image(level))
    writer.release()
    return path


def test_a_video_loops_and_rewinds(video_source):
    video = parse_source(f'"{video_source}"')
    video.open()
    assert [get_gray_level(video.read()) for _ in range(5)] == [50, 100, 150, 50, 100]
    video.rewind_stream()
    assert get_gray_level(video.read()) == 50
    video.close()
    assert parse_source(video.key).key == video.key


def test_a_video_plays_no_faster_than_its_frame_rate(video_source, source_manager, wait_until):
    feed = source_manager.open_feed(parse_source(str(video_source)))
    first = wait_until(feed.get_latest_frame)
    later = wait_until(lambda: (frame := feed.get_latest_frame()) and frame.number >= first.number + 10 and frame)
    assert later.time - first.time >= 8 / 50


def test_corrupt_video_is_reported(video_source, source_manager, wait_until):
    video_source.write_bytes(b"not a video")
    feed = source_manager.open_feed(parse_source(str(video_source)))
    wait_until(lambda: "A visit.AVI is not a video" in feed.status.message)


def test_a_single_image_is_not_a_source(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), make_image(9))
    with pytest.raises(SourceError, match="give the folder"):
        parse_source(str(tmp_path / "a.png"))


class FakeScanner:
    def __init__(self, directory, **files):
        self.directory, self.now = directory, 0
        for name, level in files.items():
            self.save_image(name, level)
        self.source = DirectorySource(directory, display_seconds=2, clock=lambda: self.now)

    def save_image(self, name, level, fraction=1):
        data = cv2.imencode(".png", make_image(level))[1].tobytes()
        (self.directory / f"{name}.PNG").write_bytes(data[: int(len(data) * fraction)])

    def read_levels(self, seconds):
        levels = []
        for _ in range(seconds):
            levels.append(get_gray_level(self.source.read()))
            self.now += 1
        return levels


def test_directory_yields_each_image_once_in_natural_order(tmp_path):
    (tmp_path / "notes.txt").write_text("no image")
    (tmp_path / "eye1.jpg").write_text("no image")
    scanner = FakeScanner(tmp_path, eye10=100, eye2=20)
    assert scanner.read_levels(6) == [20, 20, 100, 100, None, None]
    scanner.source.rewind_stream()
    assert scanner.read_levels(1) == [20]


def test_new_file_discards_the_initial_queue(tmp_path):
    scanner = FakeScanner(tmp_path, a=10, b=20, c=30)
    scanner.read_levels(1)
    scanner.save_image("z", 200)
    assert scanner.read_levels(5) == [10, 200, 200, None, None]


def test_partial_file_is_read_once_complete(tmp_path):
    scanner = FakeScanner(tmp_path)
    scanner.read_levels(1)
    scanner.save_image("scan", 200, fraction=0.5)
    assert scanner.read_levels(4) == [None] * 4
    scanner.save_image("scan", 200)
    assert scanner.read_levels(2) == [None, 200]


def test_restart_discards_the_current_image(tmp_path, source_manager, wait_until):
    feed = source_manager.open_feed(DirectorySource(FakeScanner(tmp_path, scan=90).directory, display_seconds=60))
    wait_until(feed.get_latest_frame)
    feed.restart_stream()
    wait_until(lambda: feed.get_latest_frame() or feed.status.state == "waiting")
    assert feed.get_latest_frame() is None
    feed.restart_stream(rewind=True)
    assert get_gray_level(wait_until(feed.get_latest_frame).image) == 90


def test_removed_directory_is_reported(tmp_path, source_manager, wait_until):
    (tmp_path / "scans").mkdir()
    feed = source_manager.open_feed(parse_source(str(tmp_path / "scans")))
    (tmp_path / "scans").rmdir()
    wait_until(lambda: "scans is no longer there" in feed.status.message)
