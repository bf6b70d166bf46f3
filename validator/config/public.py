"""The resolved config as the outputs show it."""

from typing import Any

from validator.config.files import PATHS, public_name, texts_at
from validator.config.model import Job
from validator.config.policy import overlay


def public(job: Job) -> dict[str, Any]:
    """Plain JSON that `load` reads to the same settings, with the policy file's thresholds written in.

    An absolute path is cut to its file's name. A config holds only the names of secrets, never their values.
    """
    config = job.config.model_dump(mode="json", exclude_none=True)
    if "regression" not in job.config.model_fields_set:
        del config["regression"]  # to set it, even to its defaults, is to have a refit judged
    if job.config.score and not job.config.score.column:
        del config["score"]  # the model gives it
    config["policy"] = "strict" if job.strict else "standard"
    # The changes are laid on again for their nulls, without which a removed bound would come back.
    thresholds = overlay(job.thresholds, job.config.thresholds)
    config["thresholds"] = {check: values for check, values in thresholds.items() if values}
    for pattern in PATHS:
        for holder, key in texts_at(config, pattern):
            holder[str(key[-1])] = public_name(holder[str(key[-1])])
    return config
