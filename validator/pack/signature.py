"""Sign report.pdf (PAdES) and check that signature. Neither makes a network call."""

import io
import logging
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from validator.config.review import Signature
from validator.errors import ConfigError, OutputError
from validator.pack import FORMATS

try:
    with warnings.catch_warnings(action="ignore"):  # pyHanko imports algorithms that cryptography has deprecated
        from pyhanko.keys import load_certs_from_pemder
        from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
        from pyhanko.pdf_utils.reader import PdfFileReader
        from pyhanko.sign import fields, signers, validation
        from pyhanko_certvalidator import ValidationContext
except ImportError as error:
    raise OutputError(
        "Making or checking a signature needs the `sign` extra. In the project's folder: pip install '.[sign]'"
    ) from error

# pyHanko logs a traceback for a certificate that it does not trust, which is a result here.
for _name in ("pyhanko", "pyhanko_certvalidator"):
    logging.getLogger(_name).addHandler(logging.NullHandler())

FIELD = "Validation"


@dataclass(frozen=True)
class Signed:
    faults: list[str]
    statement: str = ""  # who signed, and whether that is known to be true


def load_signer(signature: Signature, folder: Path) -> signers.SimpleSigner:
    variable = signature.passphrase_env
    if variable and variable not in os.environ:
        # The name is not quoted: it may be the passphrase, written there by mistake.
        raise ConfigError("signature.passphrase_env: it must name an environment variable that is set.")
    passphrase = os.fsencode(os.environ[variable]) if variable else None
    try:
        return signers.SimpleSigner.load_pkcs12_data((folder / signature.pkcs12).read_bytes(), [], passphrase)
    except OSError as error:
        raise ConfigError(f"signature.pkcs12: cannot read {signature.pkcs12}: {error.strerror}.") from error
    except Exception as error:  # pyHanko has no one type for a wrong passphrase, a missing key or a damaged file
        raise ConfigError(
            f"signature.pkcs12: cannot open {signature.pkcs12}. It must be a PKCS#12 file with a key and its "
            "certificate, and `passphrase_env` must name the variable that holds its passphrase."
        ) from error


def sign(pdf: bytes, signer: signers.SimpleSigner) -> bytes:
    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    details = signers.PdfSignatureMetadata(field_name=FIELD, subfilter=fields.SigSeedSubFilter.PADES)
    field = fields.SigFieldSpec(FIELD, readable_field_name="Signature of the validation report")
    with ThreadPoolExecutor(1) as thread:  # pyHanko starts an event loop, and a notebook's thread has one already
        return thread.submit(signers.sign_pdf, writer, details, signer, new_field_spec=field).result().getvalue()


def check_signature(folder: Path, trust: Sequence[Path] = ()) -> Signed:
    """Check that the signature covers the whole PDF, and that results.json is the one attached to it."""
    try:
        roots = list(load_certs_from_pemder(trust))
    except (OSError, ValueError) as error:
        raise ConfigError(f"--trust takes a certificate file, PEM or DER: {error}") from error
    pdf, results = (folder / FORMATS["pdf"]).read_bytes(), (folder / FORMATS["json"]).read_bytes()
    try:
        reader = PdfFileReader(io.BytesIO(pdf))
        signature = reader.embedded_regular_signatures[0]
        signed_at = signature.self_reported_timestamp
        # Trust is judged at the time of signing, since a pack outlives its certificate.
        context = ValidationContext(trust_roots=roots, moment=signed_at, allow_fetching=False)
        with ThreadPoolExecutor(1) as thread:
            status = thread.submit(validation.validate_pdf_signature, signature, context).result()
        specs = [spec.get_object() for spec in reader.root["/AF"]]
        attached = {spec["/UF"]: spec["/EF"]["/F"].data for spec in specs}
    except Exception:  # a damaged PDF can fail anywhere in the parser
        return Signed(["signature: report.pdf has none that can be read"])
    if not (status.intact and status.valid and status.coverage == validation.SignatureCoverageLevel.ENTIRE_FILE):
        return Signed(["signature: report.pdf was changed after it was signed"])
    faults = []
    if attached.get(FORMATS["json"]) != results:
        faults.append("signature: results.json is not the one attached to the signed report.pdf")
    if roots and not status.trusted:
        faults.append("signature: the signer's certificate does not lead to one given with --trust")
    certificate = status.signing_cert
    trusted = (
        "Trust was established from the certificates given; revocation was not checked."
        if status.trusted
        else "Trust was not established: to check who holds this certificate, give its issuer's with --trust."
    )
    return Signed(
        faults,
        f"report.pdf is signed by {certificate.subject.human_friendly} (certificate SHA-256 "
        f"{certificate.sha256.hex()}), at {signed_at} by the signer's own clock. {trusted}",
    )
