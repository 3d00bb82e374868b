"""The one error type that users see."""


class SdpError(Exception):
    """A failure told in one line: its cause, then its remedy."""
