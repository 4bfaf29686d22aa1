"""A real `openssl ts` authority on loopback."""

import shutil

import pytest

from brier_cup.demo.loopback import LoopbackServer
from brier_cup.demo.tsa import Authority


class LoopbackAuthority(LoopbackServer):
    """`certificate` is the path of its CA's. Set `respond` to make it misbehave."""

    def __init__(self, folder):
        if not shutil.which("openssl"):
            pytest.skip("needs the openssl command")
        self.signer = Authority(folder)
        self.signer.set_up()
        self.certificate = self.signer.certificate
        super().__init__(self.signer.respond)


@pytest.fixture
def authority(settings, tmp_path_factory):
    with LoopbackAuthority(tmp_path_factory.mktemp("authority")) as server:
        settings.TSA_URL = f"{server.url}/tsa"
        yield server
