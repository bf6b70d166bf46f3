"""A small synthetic portfolio, and ways to run the command on it."""

import datetime
import json
import os
import subprocess
import sys

import numpy as np
import yaml

from validator.cli import main

# Thresholds that the portfolio's AUC of about 0.8 breaks.
WARNS = ["--set", "thresholds.auc.pass.at_least=0.99"]
FAILS = [*WARNS, "--set", "thresholds.auc.warn.at_least=0.98"]
COMMAND = [sys.executable, "-m", "validator"]


def portfolio(folder, name="retail", seed=2, **settings):
    """Write NAME.csv and NAME.yaml for a sound model, and return the config's path."""
    random = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(2.8 - 1.4 * random.normal(size=1500)))
    default = random.random(risk.size) < risk
    rows = [
        f"BORROWER{i:05},{y:d},{p:.6f},{'card' if i % 2 else 'loan'}"
        for i, (y, p) in enumerate(zip(default.tolist(), risk, strict=True))
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.csv").write_text("\n".join(["loan,default,pd,product", *rows]) + "\n")
    config = {
        "model": {"name": "Retail PD", "id": "PD-1"},
        "dataset": f"{name}.csv",
        "target": "default",
        "score": "pd",
    }
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(config | settings))
    return folder / f"{name}.yaml"


INPUTS = [f"f{k}" for k in range(8)]


def drifting(folder, period, drifted=INPUTS, features=INPUTS, **settings):
    """Write a config with two samples. The later has drifted inputs, and a segment `broker` that ranks backwards."""
    random = np.random.default_rng(5)
    size = 4000
    late, broker = np.arange(size) % 2 == 1, np.arange(size) % 7 == 0
    risk = 1 / (1 + np.exp(2 - 1.6 * random.normal(size=size)))
    columns = {
        "default": (random.random(size) < risk).astype(int),
        "pd": risk.round(6),
        "sample": np.where(late, "oot", "dev"),
        "channel": np.where(broker, "broker", "branch"),
    }
    columns["pd"][broker & late] = columns["pd"][broker & late][::-1]
    for place, name in enumerate(INPUTS):  # the first has drifted most
        columns[name] = random.integers(0, 2, size) + late * (name in drifted) * (
            random.random(size) < 0.9 - place / 20
        )
    folder.mkdir(parents=True, exist_ok=True)
    rows = [",".join(map(str, row)) for row in zip(*(column.tolist() for column in columns.values()), strict=True)]
    (folder / "drifting.csv").write_text("\n".join([",".join(columns), *rows]) + "\n")
    config = {
        "model": {"name": "Cards PD", "id": "PD-2"},
        "dataset": "drifting.csv",
        "target": "default",
        "score": "pd",
        "samples": {"dev": {"where": {"sample": "dev"}, "role": "development"}, "oot": {"where": {"sample": "oot"}}},
        "features": list(features),
        "segments": ["channel"],
        "regression": "none",
        "review": {"period": period},
    }
    (folder / "drifting.yaml").write_text(yaml.safe_dump(config | settings))
    return folder / "drifting.yaml"


def cli(*arguments):
    return main([str(argument) for argument in arguments])


def run(config, out, *arguments, formats="json"):
    return cli("run", config, "--out", out, "--format", formats, *arguments)


def signed_off(config, out, *arguments, **entry):
    """Make the draft, then run again with a sign-off that quotes its digest. Returns the results."""
    run(config, out, *arguments)
    entry = {
        "role": "Validator",
        "name": "Validation unit",
        "date": "2026-10-01",
        "digest": stored(out)["digest"],
    } | entry
    run(config, out, *arguments, "--set", f"review.sign_off={json.dumps([entry])}")
    return stored(out)


def process(*arguments, cwd=None, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def stored(folder, name="results.json"):
    return json.loads((folder / name).read_bytes())


def certificate(folder, name="signer", passphrase=b"open sesame", non_repudiation=True, days_left=1):
    """Write a self-signed NAME.p12 and NAME.pem, and return the config's `signature`."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import pkcs12

    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name.from_rfc4514_string("CN=Model Validation Unit")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), now - 9 * day, now + days_left * day
    )
    if non_repudiation is not None:
        builder = builder.add_extension(x509.KeyUsage(True, non_repudiation, *[False] * 7), critical=True)
    issued = builder.sign(key, hashes.SHA256())
    encryption = serialization.BestAvailableEncryption(passphrase)
    (folder / f"{name}.p12").write_bytes(pkcs12.serialize_key_and_certificates(None, key, issued, None, encryption))
    (folder / f"{name}.pem").write_bytes(issued.public_bytes(serialization.Encoding.PEM))
    return {"pkcs12": f"{name}.p12", "passphrase_env": "SIGNING_PASSPHRASE"}
