"""The archive that `make image` writes. test_chart.py runs it."""

import filecmp
import json
import ssl
import subprocess
import sys
import tarfile

from deploy.image import ROOT

from .build import CACHE


def test_the_image_runs_as_an_ordinary_user_and_has_the_public_cas(image):
    with tarfile.open(image) as archive:

        def blob(descriptor):
            return archive.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}")

        [entry] = json.load(archive.extractfile("index.json"))["manifests"]
        manifest = json.load(blob(entry))
        config = json.load(blob(manifest["config"]))["config"]
        with tarfile.open(fileobj=blob(manifest["layers"][0])) as layer:
            assert {member.uid for member in layer} == {0}
            assert "usr/share/doc/csrkit/LICENSE" in layer.getnames()
            bundle = layer.extractfile("etc/ssl/certs/ca-certificates.crt").read().decode()

    assert (config["User"], config["Entrypoint"]) == ("65532:65532", ["csrkit"])
    assert "ISRG Root X1" in str(ssl.create_default_context(cadata=bundle).get_ca_certs())


def test_the_archive_does_not_depend_on_the_time_or_the_umask(tmp_path):
    def build(umask):
        binary, archive = tmp_path / f"binary-{umask}", tmp_path / f"{umask}.tar"
        binary.write_text("#!/bin/sh\n")
        binary.chmod(0o777 & ~umask)
        flags = [f"--binary={binary}", "--tag=1", f"--cache={CACHE}"]
        subprocess.run([sys.executable, ROOT / "deploy/image.py", archive, *flags], check=True, umask=umask)
        return archive

    assert filecmp.cmp(build(0o022), build(0o077), shallow=False)
