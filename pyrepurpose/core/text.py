"""Remove or escape control characters, which a terminal or spreadsheet would interpret."""

import re

# C0 and C1 controls, line separators, and bidirectional overrides and isolates.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WHITESPACE_CONTROL = re.compile(r"\r\n|[\t\n\r]")
_ESCAPE_SEQUENCE = re.compile(r"\\u([0-9a-f]{4})")


def replace_control_characters(text: str) -> str:
    """Return `text` on one line: tabs and line breaks become spaces, and other controls `?`."""
    return _CONTROL.sub("?", _WHITESPACE_CONTROL.sub(" ", text))


def escape_control_characters(text: str) -> str:
    r"""Replace each control character of `text` by `\uXXXX`, for text that will be read back."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def unescape_control_characters(text: str) -> str:
    """Invert `escape_control_characters`."""

    def decode_sequence(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if _CONTROL.match(character) else match[0]

    return _ESCAPE_SEQUENCE.sub(decode_sequence, text)
