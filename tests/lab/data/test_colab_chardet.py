import sys
from types import SimpleNamespace

from lab.data.formats.files import detect_encoding


def test_the_chardet_that_a_kernel_loaded_before_the_install_is_not_used(monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", SimpleNamespace(__version__="5.2.0"))
    assert detect_encoding("Ten příběh byl příliš dlouhý a nudný.".encode("cp1250")) == "cp1250"
