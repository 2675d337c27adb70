"""Collects the licences of what a release carries: licences.py ENVIRONMENT LIBRARIES OUT."""

import json
import shutil
import sys
from pathlib import Path

# These leave no file of their own, since they are compiled in.
COMPILED_IN = {"cli11", "compiler-rt", "dlpack", "inja", "libboost-headers", "nlohmann_json"}


def main(environment: Path, libraries: Path, out: Path) -> None:
    carried = {f"lib/{file.name}" for file in libraries.iterdir()}
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    lines = []
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in COMPILED_IN and carried.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["link"]["source"], "info/licenses")
        if texts.is_dir():
            shutil.copytree(texts, out / package["name"])
    (out / "index.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
