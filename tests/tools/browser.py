"""usage: browser.py CLUTIL FOLDER

Opens report pages in headless Chromium, works their controls, and leaves screenshots in FOLDER.
"""

import html
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

CLUTIL, FOLDER = sys.argv[1], pathlib.Path(sys.argv[2])
SAMPLE = pathlib.Path(__file__).resolve().parent.parent / "formats" / "trace_v1.json"
NAME = "</script><img src=x onerror=alert(1)> & \"é\" <!--"

DRIVER = """
const seen = {errors};
const timeline = document.getElementById('timeline');
const picture = () => timeline.toDataURL();
const click = id => document.getElementById(id).click();
seen.paper = getComputedStyle(document.body).backgroundColor;
seen.images = document.images.length;
seen.names = [...document.querySelectorAll('#loops button, #devices td:first-child')].map(cell => cell.textContent);
seen.jobs = !document.getElementById('jobs').hidden;
seen.coloured = [...document.querySelectorAll('section:not([hidden]) canvas')].map(canvas =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
        .some((red, i, all) => i % 4 === 0 && all[i + 2] - red > 150));
const box = timeline.getBoundingClientRect();
timeline.dispatchEvent(new PointerEvent('pointermove', {clientX: box.x + box.width * 0.3, clientY: box.y + 37}));
seen.tip = document.getElementById('tip').textContent;
click('zoom-all');
const whole = picture();
click('zoom-in');
seen.zooms = picture() !== whole;
click('zoom-all');
seen.returns = picture() === whole;
document.querySelector('#loops tr:last-child button').click();
seen.chosen = [...document.querySelectorAll('#loops tr')].findIndex(row => row.ariaCurrent === 'true');
document.body.textContent = JSON.stringify(seen);
"""


def chromium(page, *flags):
    with tempfile.TemporaryDirectory() as profile:
        command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        command += ["--disable-component-update", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command += [f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        return subprocess.run([*command, *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=300).stdout


def look(name, dark=False):
    page = FOLDER / f"{name}.html"
    subprocess.run([CLUTIL, "report", FOLDER / f"{name}.json", "-o", page], check=True, stdout=subprocess.DEVNULL)
    flags = ["--window-size=1200,1500", f"--blink-settings=preferredColorScheme={0 if dark else 1}"]
    chromium(page, *flags, f"--screenshot={FOLDER}/{name}-{'dark' if dark else 'light'}.png")
    driven = FOLDER / "driven.html"
    text = page.read_text(encoding="utf-8").replace("</body>", f"<script>{DRIVER}</script></body>")
    listener = "<script>const errors = []; onerror = error => errors.push(error)</script>"
    driven.write_text(text.replace("<body>", "<body>" + listener), encoding="utf-8")
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", chromium(driven, *flags, "--dump-dom"), re.S)[1]))
    print(name, seen)
    assert seen["errors"] == [] and seen["images"] == 0
    assert seen["coloured"] == [True] * (3 + seen["jobs"]) and seen["zooms"] and seen["returns"]
    return seen


def write_many(path, count):
    events = json.loads(SAMPLE.read_text())["traceEvents"]
    begin, kernel, end = (next(event for event in events if event["ph"] == phase) for phase in "BXE")
    begin["args"]["end"] = count
    chunks = [
        kernel | {"ts": 1e6 + 10 * i, "dur": 19, "args": kernel["args"] | {"begin": i, "end": i + 1, "device": i % 2, "measured_us": 19}}
        for i in range(count)
    ]
    path.write_text(json.dumps({"traceEvents": [events[0], begin, *chunks, end]}))


FOLDER.mkdir(parents=True, exist_ok=True)
subprocess.run([CLUTIL, "simulate", "workstation", "--trace", FOLDER / "simulated.json"], check=True)
light, dark = look("simulated"), look("simulated", dark=True)
assert light["chosen"] == 6 and light["paper"] != dark["paper"]

(FOLDER / "names.json").write_text(re.sub('"blur"|"cpu"', lambda _: json.dumps(NAME), SAMPLE.read_text()))
names = look("names")
assert names["jobs"] and not light["jobs"]
assert names["names"][:3] == [NAME, NAME, "gpu"]
assert names["tip"] == f"{NAME}\nIndices 0 to 99\nKernel 500 ms, predicted 250 ms"

write_many(FOLDER / "many.json", 100_000)
assert "Kernel 19 µs" in look("many")["tip"]
