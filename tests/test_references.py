import pytest

from tests.references import skip_if_out_of_reach


@pytest.mark.parametrize(("name", "is_skipped"), [("me/tiny", False), ("me/absent", True)])
def test_a_failed_download_skips_only_what_the_hub_lacks(name, is_skipped, mirror, monkeypatch):
    address = mirror.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
    mirror.files["/me/tiny/resolve/main/config.json"] = b"{}"
    try:
        skip_if_out_of_reach(name, f"{name} could not be downloaded")
    except pytest.skip.Exception:
        assert is_skipped
    else:
        assert not is_skipped
