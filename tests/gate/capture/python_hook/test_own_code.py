"""Which frames are the program's own."""

import json

import pytest

ASK = """
import os, urllib.request
def ask():
    urllib.request.urlopen(os.environ["GATE"], b"{}").read()
"""


@pytest.mark.parametrize("known_by", ["name", "origin", "nothing"])
def test_the_installed_project_is_own_code_and_launchers_and_libraries_are_not(hook, known_by):
    site = ".venv/lib/site-packages"
    hook.write(".venv/pyvenv.cfg", "")
    hook.write(f"{site}/client.py", ASK)
    main = hook.write(f"{site}/mailer/__init__.py", "import client\ndef main():\n    client.ask()")
    hook.write(f"{site}/mail_bot-1.0.dist-info/RECORD", "mailer/__init__.py,sha256=x,1\n")
    origin = hook.root if known_by == "origin" else hook.folder / "elsewhere"
    hook.write(
        f"{site}/mail_bot-1.0.dist-info/direct_url.json", json.dumps({"url": origin.as_uri(), "dir_info": {}})
    )
    hook.write(".venv/bin/mail", f"import site; site.addsitedir({site!r}); import mailer; mailer.main()")
    ran = hook.run(arguments=[".venv/bin/mail"], packages=["Mail-Bot"] * (known_by == "name"))
    frames, libraries = ran.find("caller", "frames", "libraries")[0]
    assert frames == ([] if known_by == "nothing" else [[str(main), 3, "main"]])
    assert "client" in libraries


def test_a_script_outside_the_project_is_own_code_and_a_folder_that_it_adds_is_not(hook):
    hook.write("../shared/client.py", ASK)
    script = hook.write(
        "../tools/run.py", "import sys; sys.path.append('../shared')\nimport client\nclient.ask()"
    )
    frames = hook.run(arguments=[str(script.resolve())]).find("caller")[0]["frames"]
    assert frames == [[str(script.resolve()), 3, "<module>"]]
