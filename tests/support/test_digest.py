import hashlib
import zipfile

import pytest

from bench.support.digest import file_digest

CONTENT = bytes(range(256)) * 5000


def test_the_digest_of_a_file_is_that_of_its_bytes(tmp_path):
    (tmp_path / "ratings").write_bytes(CONTENT)
    assert file_digest(tmp_path / "ratings") == hashlib.sha256(CONTENT).hexdigest()


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_file_in_an_archive_has_the_digest_of_its_unpacked_bytes(compression):
    with zipfile.ZipFile("data.zip", "w", compression) as archive:
        archive.writestr("ratings", CONTENT)
    assert file_digest(zipfile.Path("data.zip", "ratings"), "md5") == hashlib.md5(CONTENT).hexdigest()
