"""Failures whose message is written for the person who meets them."""


class ScavoError(Exception):
    """Shown as it is, without a traceback."""


class InputError(ScavoError):
    """What was typed cannot be used: exit status 2 in a terminal, 400 on the web."""


class UnreadableError(ScavoError):
    """One page or file cannot be read. It costs only itself."""


class IndexUnusableError(ScavoError):
    """The index cannot be read, most likely because it is damaged. A rebuild mends it."""


class IndexOutdatedError(IndexUnusableError):
    """The index has the format of another version. Scavo builds it again by itself."""


class UnavailableError(ScavoError):
    """A server is away. A later try may work."""
