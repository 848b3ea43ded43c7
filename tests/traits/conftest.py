import pytest


@pytest.fixture(params=["built-in", "pretrained"])
def any_detector(request):
    if request.param == "pretrained":
        request.getfixturevalue("with_models")
