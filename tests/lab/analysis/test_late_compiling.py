import numpy as np
import pytest

from lab.analysis.late_compiling import compiling_late


@pytest.mark.slow
def test_a_function_is_compiled_when_called_and_for_its_declared_types():
    import numba

    with compiling_late():
        third, sixth = (numba.njit("f4(f4)")(lambda x: x / 3) for _ in range(2))
        inside = numba.njit(lambda x: sixth(x / 2))
    assert not third.signatures and not sixth.signatures
    assert third(1.0) == inside(2.0) == float(np.float32(1 / 3))
    assert third.signatures == sixth.signatures == [(numba.float32,)]
    assert numba.njit("f4(f4)")(lambda x: x).signatures
