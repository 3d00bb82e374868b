"""Write a made-up repository of any size, for timing.

python benchmarks/generate.py FOLDER FILES COMMITS
"""

import random
import subprocess
import sys
from pathlib import Path

YEARS = 10
_WORDS = [f"{a}_{b}" for a in ("get", "set", "old", "new", "max", "raw") for b in range(300)]


def _line(chance: random.Random) -> bytes:
    a, b, c = chance.choices(_WORDS, k=3)
    shapes = (f"    {a} = {b}({c}, {chance.randrange(99)})\n", f"    if {a} > {b}: return {c}\n")
    return shapes[chance.random() < 0.2].encode()


def generate(folder: Path, files: int, commits: int) -> None:
    """Files arrive throughout. Each commit edits up to three, mostly recent; a fifth are fixes."""
    chance = random.Random(0)
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    importer = subprocess.Popen(
        ["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE
    )
    assert importer.stdin
    texts: list[list[bytes]] = []
    for number in range(commits):
        touched = set()
        while len(texts) * commits < (number + 1) * files:
            touched.add(len(texts))
            texts.append(
                [b"def run():\n", *(_line(chance) for _ in range(chance.randrange(20, 140)))]
            )
        for _ in range(chance.choice((1, 1, 2, 3))):
            touched.add(file := int(len(texts) * (1 - chance.random() ** 2)) % len(texts))
            start = chance.randrange(1, len(texts[file]))
            added = [_line(chance) for _ in range(chance.randrange(1, 6))]
            texts[file][start : start + chance.randrange(3)] = added
        subject = f"{'Fix a crash in' if chance.random() < 0.2 else 'Extend'} step {number}"
        time = 1_400_000_000 + number * YEARS * 365 * 86_400 // commits
        header = f"commit refs/heads/main\ncommitter Test <dev@example.com> {time} +0000\n"
        importer.stdin.write(f"{header}data {len(subject)}\n{subject}\n".encode())
        for file in sorted(touched):
            text = b"".join(texts[file])
            path = f"src/area{file // 1600}/part{file // 40 % 40}/unit{file}.py"
            importer.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n".encode() + text)
    importer.stdin.close()
    if importer.wait():
        sys.exit("git fast-import failed")
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
