"""Where both of the bundle's programs start."""

import os
import sys
from pathlib import Path

CERTIFICATE_STORES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def keep_the_bundle_from_other_programs() -> None:
    """A browser or a PDF viewer that Citewell opens must load the system's libraries, not these."""
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # the window that `demo` opens stands alone
    if sys.platform == "linux":
        for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
            os.environ.pop(name, None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original


def find_the_systems_certificates() -> None:
    """The bundled OpenSSL looks where the distribution that built it keeps them."""
    import ssl

    known = ssl.get_default_verify_paths()
    if not (known.cafile or known.capath) and (found := [*filter(os.path.isfile, CERTIFICATE_STORES)]):
        os.environ.setdefault("SSL_CERT_FILE", found[0])


keep_the_bundle_from_other_programs()
if sys.platform == "linux":
    find_the_systems_certificates()
if Path(sys.executable).stem == "citewell-desktop":
    from citewell_desktop.app import main
else:
    from citewell.cli import main
sys.exit(main())
