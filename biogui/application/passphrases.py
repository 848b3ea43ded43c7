"""Advice on new passphrases. The first window uses it, so it must not import the engine."""

from biogui.messages import _

MIN_ADVISED_LENGTH = 12
_MIN_DISTINCT_CHARACTERS = 5


def find_passphrase_weakness(passphrase: str) -> str:
    """Return a warning if `passphrase` is short or repetitive, and otherwise ""."""
    if len(passphrase) >= MIN_ADVISED_LENGTH and len(set(passphrase)) >= _MIN_DISTINCT_CHARACTERS:
        return ""
    return _(
        "This passphrase is easy to guess for anyone who copies the file. Use at least {count} varied characters, "
        "such as four unrelated words."
    ).format(count=MIN_ADVISED_LENGTH)
