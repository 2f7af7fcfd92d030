"""Each recipe against a local stand-in for its platform."""

import importlib
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pandas as pd
import pytest
import requests

from false_progress import Season

EXAMPLES = Path(__file__).parents[2] / "examples"
POLICIES = pytest.mark.parametrize("policy", ["stair:1", "guarded:1:100"])


@pytest.fixture
def predictions(files, policy, monkeypatch):
    """Starts a board with its answer key. Gives the file of an entry that solves so many."""
    monkeypatch.syspath_prepend(EXAMPLES)
    files.init(policy, "--max-submissions", 3, file="board.sqlite")
    sets = {"q": "open", "g": "guarded"} if policy.startswith("guarded") else {"q": "open"}
    key = pd.DataFrame(
        [(item, "yes", side) for prefix, side in sets.items() for item in files.ids(prefix)],
        columns=["item", "answer", "set"],
    )
    key.to_csv("answers.csv", index=False)

    def solving(count):
        said = ["yes" if int(item[1:]) < count else "no" for item in key["item"]]
        return key[["item"]].assign(prediction=said).to_csv(index=False).encode()

    return solving


class EvalAI(BaseHTTPRequestHandler):
    """A queue that delivers a message until it is deleted."""

    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def form(self):
        return dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))

    def do_GET(self):
        state, last = self.server.state, self.path.rpartition("/")[2]
        if self.path.startswith("/files/"):
            self.answer(state.files[int(last)])
        elif self.headers["Authorization"] != "Bearer token":
            self.answer({}, 401)
        elif self.path == "/api/jobs/challenge/queues/queue/":
            jobs = [{"submission_pk": pk, "phase_pk": 1, "challenge_pk": 7} for pk in state.queue]
            self.answer({"body": next(iter(jobs), None), "receipt_handle": str(state.queue[:1])})
        else:
            self.answer({"participant_team": 5, "input_file": f"{state.address}/files/{last}"})

    def do_PUT(self):
        state, form = self.server.state, self.form()
        assert self.path == "/api/jobs/challenge/7/update_submission/"
        state.updates.append(form)
        self.answer({}, 500 if len(state.updates) == 1 else 200)

    def do_POST(self):
        assert self.form()["receipt_handle"] == str([self.server.state.queue.pop(0)])
        self.answer({})


@POLICIES
def test_on_evalai_a_newer_loser_never_ranks_first(predictions, own_servers, monkeypatch):
    entries = [predictions(80), b"not,a\ntable", predictions(80), predictions(0), predictions(99)]
    with HTTPServer(("127.0.0.1", 0), EvalAI) as server:
        own_servers.add(host := f"127.0.0.1:{server.server_port}")
        state = SimpleNamespace(
            files=entries, queue=[0, 1, 2, 3, 4], updates=[], address=f"http://{host}"
        )
        server.state = state
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, value in {
            "API_SERVER": state.address,
            "AUTH_TOKEN": "token",
            "QUEUE_NAME": "queue",
        }.items():
            monkeypatch.setenv(name, value)
        worker = importlib.import_module("evalai_worker")
        with pytest.raises(requests.HTTPError):
            worker.serve_one()
        while worker.serve_one():
            pass
        server.shutdown()
    lost, *updates = state.updates
    assert lost == updates[0]
    assert [update["submission_status"][:4] for update in updates] == [
        "FINI",
        "FAIL",
        "FINI",
        "FINI",
        "FAIL",
    ]
    assert "cap of 3" in updates[4]["stderr"]
    rows = [
        (result["accuracies"]["Order"], int(update["submission"]))  # Ties go to the newest.
        for update in updates
        for result in json.loads(update["result"])
    ]
    assert max(rows)[1] == 0


@POLICIES
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_on_github_the_state_is_pushed_before_the_comment(predictions, monkeypatch, tmp_path):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "board")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "board@example.invalid")
    for words in (
        "init",
        "add board.sqlite answers.csv",
        "commit -m Start",
        "clone --bare . private",
    ):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    script = importlib.import_module("github_score")

    def runner(name):
        subprocess.run(["git", "clone", "-q", tmp_path / "private", tmp_path / name], check=True)
        return tmp_path / name

    def score(folder, content, head):
        monkeypatch.chdir(folder)
        Path("predictions.csv").write_bytes(content)
        return script.comment("predictions.csv", "42", "7", head)

    first, stale = runner("first"), runner("stale")
    comment = score(first, predictions(80), "aaa")
    assert comment.startswith("Takes the lead")
    with pytest.raises(subprocess.CalledProcessError):
        score(stale, predictions(81), "bbb")
    assert score(runner("again"), predictions(80), "aaa") == comment
    assert score(runner("next"), predictions(81), "bbb").startswith("Does not take")
    assert score(runner("bad"), b"item,prediction\n", "ccc").startswith("Not scored")
    assert Season(runner("last") / "board.sqlite").show()["submissions"] == 2
