"""Inspect AI asking the stand-in a file of prompts. It runs in Inspect's own environment.

It has no scorer and no display, so it does less than a replay does.
"""

import sys

import inspect_ai  # type: ignore[import-not-found]
from inspect_ai.dataset import json_dataset  # type: ignore[import-not-found]

if __name__ == "__main__":
    prompts, base_url, model, at_once, logs = sys.argv[1:]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(dataset=json_dataset(prompts)),
        model=f"openai-api/stand-in/{model}",
        model_base_url=base_url,
        model_args={"api_key": "simulated-key"},
        max_connections=int(at_once),
        log_dir=logs,
        display="none",
        ctl_server=False,
    )
    if log.status != "success":
        sys.exit(log.error.message if log.error else log.status)
