"""Usage: test.py WORD_COUNT. Compares the program with a serial count."""

import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(sys.argv.pop(1))
# Root reads anything, unless it gives up these capabilities.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


class WordCount(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def expect(self, words, files, skipped=0, wrapper=()):
        result = subprocess.run([*wrapper, PROGRAM, self.root], capture_output=True, text=True, timeout=60)
        self.assertEqual(result.stdout, f"{words} words in {files} files, {skipped} skipped\n", result.stderr)
        self.assertEqual(result.returncode, 1 if skipped else 0)
        return result.stderr

    def test_agrees_with_a_serial_count(self):
        seeded = random.Random(1)
        sizes = [0, 1, 16_384, 16_385, 2**20, 2**20 + 1, 3_000_001, *(seeded.randrange(2000) for _ in range(1000))]
        alphabet = (b"abcdefgh\xc3\xa9 \t\n\r\v\f") * 16
        words = 0
        for number, size in enumerate(sizes):
            content = seeded.randbytes(size).translate(alphabet)
            self.write(f"{number % 7}/{number % 3}/{number}.txt", content)
            words += len(content.split())
        self.expect(words, len(sizes))

    def test_a_word_longer_than_any_piece_counts_once(self):
        self.write("long", b"x" * 2_500_000)
        self.expect(1, 1)

    def test_a_byte_order_mark_is_no_word(self):
        self.write("notepad.txt", "\r\ntwo words\r\n".encode("utf-8-sig"))
        self.expect(2, 1)

    def test_links_and_pipes_are_left_alone(self):
        (self.root / "link").symlink_to(self.write("file", b"one"))
        (self.root / "loop").symlink_to(self.root)
        os.mkfifo(self.root / "pipe")
        self.expect(1, 1)

    def test_what_cannot_be_read_is_reported_and_the_rest_counted(self):
        self.write("open.txt", b"three words here")
        self.write("wide.txt", "not counted".encode("utf-16"))
        self.write("locked.txt", b"not counted").chmod(0)
        self.write("closed/inside.txt", b"not counted").parent.chmod(0)
        errors = self.expect(3, 1, skipped=3, wrapper=AS_A_USER)
        for report in ("locked.txt: Permission denied", "closed: Permission denied", "wide.txt: binary, UTF-16"):
            self.assertIn(report, errors)

    def test_a_missing_directory_is_named(self):
        self.root /= "missing"
        self.assertIn("missing: No such file or directory", self.expect(0, 0, skipped=1))


unittest.main()
