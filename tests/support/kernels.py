"""In the tests' own process the kernels run compiled, unless a test asks for the interpreter."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from indexer.kernels.kernel import KERNELS


@contextmanager
def interpreted():
    with ExitStack() as stack:
        for each in KERNELS:
            stack.enter_context(patch.object(each, "run", each.source))
        yield
