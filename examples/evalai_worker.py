"""An EvalAI remote worker. Run it beside board.sqlite and answers.csv, on a disk that lasts."""

import io
import json
import os
import time
from typing import Any

import requests
from marking import columns, mark

from false_progress import FalseProgressError, Season

SPLIT = "test"  # The codename of the phase's dataset split


def call(method: str, path: str, **options: Any) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['AUTH_TOKEN']}"}
    address = f"{os.environ['API_SERVER']}/api/jobs/{path}"
    response = requests.request(method, address, headers=headers, timeout=60, **options)
    response.raise_for_status()
    return response.json()


def serve_one() -> bool:
    """Score the next submission, if there is one. After a crash it gets the same answer."""
    queue = os.environ["QUEUE_NAME"]
    message = call("GET", f"challenge/queues/{queue}/")
    if not (job := message["body"]):
        return False
    submission = call("GET", f"submission/{job['submission_pk']}")
    file = requests.get(submission["input_file"], timeout=600)
    file.raise_for_status()
    try:
        answer = Season("board.sqlite").submit(
            **mark(io.BytesIO(file.content), "answers.csv"),
            team=str(submission["participant_team"]),
            name=f"submission {job['submission_pk']}",
            id=job["submission_pk"],
        )
        result = [{"split": SPLIT, "show_to_participant": True, "accuracies": columns(answer)}]
        outcome = {"submission_status": "FINISHED", "stdout": json.dumps(answer), "stderr": ""}
    except FalseProgressError as error:
        result, outcome = [], {"submission_status": "FAILED", "stdout": "", "stderr": str(error)}
    which = {"challenge_phase": job["phase_pk"], "submission": job["submission_pk"]}
    update = which | outcome | {"result": json.dumps(result)}
    call("PUT", f"challenge/{job['challenge_pk']}/update_submission/", data=update)
    call("POST", f"queues/{queue}/", data={"receipt_handle": message["receipt_handle"]})
    return True


if __name__ == "__main__":
    while True:
        if not serve_one():
            time.sleep(60)
