"""The hook follows a program to a model on this machine, and into a child that lacks the gate's variables."""

import pytest

CLIENTS = {
    "urllib.request": "urllib.request.urlopen(url, json.dumps(body).encode())",
    "requests": "requests.post(url, json=body)",
    "httpx": "httpx.post(url, json=body)",
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_local_model_is_diverted_and_the_programs_own_routes_are_not(hook, gate, service, client):
    hook.require(client.partition(".")[0])
    hook.run(
        f"""
        import json, {client}
        for path, body in [("/api/chat", {{"model": "m"}}), ("/api/chat", {{}}), ("/a", {{"model": "m"}})]:
            url = "http://localhost:{service.server_port}" + path
            {CLIENTS[client]}
        """,
        intercept=True,
        model_paths="/api/chat$",
    )
    assert (gate.paths, service.paths) == (["/api/chat"], ["/api/chat", "/a"])


def test_a_child_with_a_clean_environment_is_followed_and_keeps_its_own_values(hook):
    hook.write("child.py", "import os; print(os.environ['KEY'], os.environ['BASE']); os.system('true')")
    ran = hook.listen(
        "import subprocess, sys; subprocess.run([sys.executable, 'child.py'], env={'KEY': 'own'})",
        variables={**hook.variables, "KEY": "dummy", "BASE": "gate"},
    )
    assert ran.output == "own gate\n"
    assert [at[0].rpartition("/")[2] for (at,) in ran.find("effect", "at")] == ["app.py", "child.py"]
