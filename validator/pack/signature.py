"""Sign report.pdf (PAdES) and check that signature. Neither makes a network call."""

import io
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from validator.config.review import Signature
from validator.errors import ConfigError, OutputError
from validator.pack import FORMATS

try:
    with warnings.catch_warnings(action="ignore"):  # pyHanko imports algorithms that cryptography has deprecated
        from asn1crypto.x509 import Certificate
        from pyhanko.keys import load_certs_from_pemder
        from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
        from pyhanko.pdf_utils.reader import PdfFileReader
        from pyhanko.sign import fields, signers, validation
        from pyhanko.sign.validation.settings import KeyUsageConstraints
        from pyhanko_certvalidator import ValidationContext
except ImportError as error:
    raise OutputError(
        "Making or checking a signature needs the `sign` extra. In the project's folder: pip install '.[sign]'"
    ) from error

FIELD = "Validation"


@dataclass(frozen=True)
class SignatureCheck:
    faults: list[str]
    statement: str = ""  # who signed, and whether that is known to be true


def load_signer(signature: Signature, folder: Path) -> signers.SimpleSigner:
    variable = signature.passphrase_env
    if variable and variable not in os.environ:
        # The name is not quoted: it may be the passphrase, written there by mistake.
        raise ConfigError("signature.passphrase_env: it must name an environment variable that is set.")
    passphrase = os.fsencode(os.environ[variable]) if variable else None
    try:
        signer = signers.SimpleSigner.load_pkcs12_data((folder / signature.pkcs12).read_bytes(), [], passphrase)
    except OSError as error:
        raise ConfigError(f"signature.pkcs12: cannot read {signature.pkcs12}: {error.strerror}.") from error
    except Exception as error:  # pyHanko has no one type for a wrong passphrase, a missing key or a damaged file
        raise ConfigError(
            f"signature.pkcs12: cannot open {signature.pkcs12}. It must be a PKCS#12 file with a key and its "
            "certificate, and `passphrase_env` must name the variable that holds its passphrase."
        ) from error
    if fault := _unfit(signer.signing_cert, datetime.now(UTC)):
        raise ConfigError(
            f"signature.pkcs12: the certificate in {signature.pkcs12} {fault}, so its signature could not be trusted. "
            "Ask its issuer for a current one for signing documents, or sign nothing with --set signature=null."
        )
    return signer


def _unfit(certificate: Certificate, moment: datetime) -> str:
    """Why the certificate cannot sign a document at that moment, as a clause. One with no key usage has no limit."""
    usage = certificate.key_usage_value
    if usage is not None and "non_repudiation" not in usage.native:
        return "does not allow non-repudiation"
    if not certificate.not_valid_before <= moment <= certificate.not_valid_after:
        return f"is valid only from {certificate.not_valid_before:%Y-%m-%d} to {certificate.not_valid_after:%Y-%m-%d}"
    return ""


def sign(pdf: bytes, signer: signers.SimpleSigner) -> bytes:
    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    details = signers.PdfSignatureMetadata(field_name=FIELD, subfilter=fields.SigSeedSubFilter.PADES)
    field = fields.SigFieldSpec(FIELD, readable_field_name="Signature of the validation report")
    with ThreadPoolExecutor(1) as thread:  # pyHanko starts an event loop, and a notebook's thread has one already
        return thread.submit(signers.sign_pdf, writer, details, signer, new_field_spec=field).result().getvalue()


@contextmanager
def _unlogged() -> Iterator[None]:
    """pyHanko logs a traceback for a certificate that it does not trust, which is a result here."""
    handler = logging.NullHandler()
    loggers = [logging.getLogger(name) for name in ("pyhanko", "pyhanko_certvalidator")]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


@_unlogged()
def check_signature(folder: Path, trust: Sequence[Path] = ()) -> SignatureCheck:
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
        any_usage = KeyUsageConstraints(key_usage=set())  # judged below, where the reason can be given
        with ThreadPoolExecutor(1) as thread:
            check = thread.submit(validation.validate_pdf_signature, signature, context, key_usage_settings=any_usage)
            status = check.result()
        specs = [spec.get_object() for spec in reader.root["/AF"]]
        attached = {spec["/UF"]: spec["/EF"]["/F"].data for spec in specs}
    except Exception:  # a damaged PDF can fail anywhere in the parser
        return SignatureCheck(["signature: report.pdf has none that can be read"])
    if not (status.intact and status.valid and status.coverage == validation.SignatureCoverageLevel.ENTIRE_FILE):
        return SignatureCheck(["signature: report.pdf was changed after it was signed"])
    faults = []
    if attached.get(FORMATS["json"]) != results:
        faults.append("signature: results.json is not the one attached to the signed report.pdf")
    certificate = status.signing_cert
    unfit = _unfit(certificate, signed_at or datetime.now(UTC))
    if roots and unfit:
        faults.append(f"signature: the signer's certificate {unfit}")
    elif roots and not status.trusted:
        faults.append("signature: the signer's certificate does not lead to one given with --trust")
    if unfit:
        trusted = f"Trust cannot be established: the certificate {unfit}."
    elif status.trusted:
        trusted = "Trust was established from the certificates given; revocation was not checked."
    else:
        trusted = "Trust was not established: to check who holds this certificate, give its issuer's with --trust."
    return SignatureCheck(
        faults,
        f"report.pdf is signed by {certificate.subject.human_friendly} (certificate SHA-256 "
        f"{certificate.sha256.hex()}), at {signed_at} by the signer's own clock. {trusted}",
    )
