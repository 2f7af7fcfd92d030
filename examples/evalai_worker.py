"""An EvalAI remote worker. Run just one, on a disk that lasts."""

import io
import json
import os
import time
from pathlib import Path
from typing import Any

import requests
from marking import BadPredictionsError, columns, mark

from false_progress import CapReachedError, Season

PHASES = {1: (Path("test-phase"), "test")}
"""By a phase's id: its folder, with board.sqlite and answers.csv, and its split's codename."""
PAUSE_SECONDS = 1.1  # The API allows 60 requests a minute.


def call(method: str, path: str, **options: Any) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['AUTH_TOKEN']}"}
    address = f"{os.environ['API_SERVER']}/api/jobs/{path}"
    while True:
        time.sleep(PAUSE_SECONDS)
        response = requests.request(method, address, headers=headers, timeout=60, **options)
        if response.status_code != 429:
            response.raise_for_status()
            return response.json()
        time.sleep(60)


def failure(reason: str) -> dict[str, str]:
    return {"submission_status": "FAILED", "stdout": "", "stderr": reason, "result": "[]"}


def score(job: dict[str, Any], submission: dict[str, Any]) -> dict[str, str]:
    """A fault of the board or its disk stops the worker, and leaves the message in the queue."""
    if job["phase_pk"] not in PHASES:
        return failure("This phase has no board yet. Please tell the challenge's hosts.")
    folder, split = PHASES[job["phase_pk"]]
    file = requests.get(submission["input_file"], timeout=600)
    file.raise_for_status()
    try:
        answer = Season(folder / "board.sqlite").submit(
            **mark(io.BytesIO(file.content), folder / "answers.csv"),
            team=str(submission["participant_team"]),
            name=f"submission {job['submission_pk']}",
            id=job["submission_pk"],
        )
    except (BadPredictionsError, CapReachedError) as error:
        return failure(str(error))
    result = [{"split": split, "show_to_participant": True, "accuracies": columns(answer)}]
    texts = {"stdout": json.dumps(answer), "stderr": "", "result": json.dumps(result)}
    return {"submission_status": "FINISHED", **texts}


def serve_one() -> bool:
    """Score the next submission, if there is one. After a crash it gets the same answer."""
    queue = os.environ["QUEUE_NAME"]
    message = call("GET", f"challenge/queues/{queue}/")
    if not (job := message["body"]):
        return False
    submission = call("GET", f"submission/{job['submission_pk']}")
    if submission["status"] != "cancelled":
        which = {"challenge_phase": job["phase_pk"], "submission": job["submission_pk"]}
        update = which | score(job, submission)
        call("PUT", f"challenge/{job['challenge_pk']}/update_submission/", data=update)
    call("POST", f"queues/{queue}/", data={"receipt_handle": message["receipt_handle"]})
    return True


if __name__ == "__main__":
    while True:
        if not serve_one():
            time.sleep(60)
