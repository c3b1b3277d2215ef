"""Draws Slack payloads as pictures, with slack-blocks-to-jsx. Needs Node.js and Chromium."""

import json
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ROOT / ".cache" / "picture"
WANTED = (
    "slack-blocks-to-jsx@1.1.1",
    "react@19",
    "react-dom@19",
    "playwright-core@1",
    "@fontsource/lato@5",
)


def draw(pictures):
    """Each has a `path`, a `caption`, and `messages` as Slack was sent them."""
    npm, node, chromium = programs = [shutil.which(name) for name in ("npm", "node", "chromium")]
    if not all(programs):
        raise SystemExit("This needs npm, node and chromium on the PATH.")
    if not (PACKAGES / "node_modules").exists():
        install = [npm, "install", "--no-package-lock", "--prefix", PACKAGES, *WANTED]
        subprocess.run(install, check=True)  # noqa: S603
    job = json.dumps({"packages": str(PACKAGES), "chromium": chromium, "pictures": pictures})
    program = Path(__file__).with_name("draw.cjs")
    subprocess.run([node, program], input=job, text=True, check=True)  # noqa: S603
