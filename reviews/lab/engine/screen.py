"""What a command printed, as a person at a terminal sees it."""

import re

from reviews.evidence.terminal import CODE

_CODE_OR_CONTROL = re.compile(rf"{CODE.pattern}|[\x07\x08\n\r\x0e\x0f]")
_WIDEST_GAP = 8


def as_seen(text: str) -> str:
    """The text that is left on the screen: of a progress bar, only its last state."""
    screen = _Screen()
    position = 0
    for code in _CODE_OR_CONTROL.finditer(text):
        screen.write(text[position : code.start()])
        screen.obey(code)
        position = code.end()
    screen.write(text[position:])
    return screen.content.decode()


class _Screen:
    """Going back and writing replaces all that follows, as a spinner or a bar means it to."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._lines_back = 0
        """How many lines the next write replaces, counting the one that is being written."""

    def write(self, text: str) -> None:
        if text:
            self._erase()
            self.content += text.encode()

    def obey(self, code: re.Match[str]) -> None:
        count = int(code["count"]) if re.fullmatch(r"\d{1,4}", code["count"] or "") else 0
        match code["action"] or code[0]:
            case "\n" if self._lines_back > 1:
                self._lines_back -= 1
            case "\n":
                self._lines_back = 0
                self.content += b"\n"
            case "\r":
                self._lines_back = max(self._lines_back, 1)
            case "G" if count <= 1:  # To the first column
                self._lines_back = max(self._lines_back, 1)
            case "C" | "G":  # To the right
                self.write(" " * min(count or 1, _WIDEST_GAP))
            case "A" | "F":  # Up
                self._lines_back = max(self._lines_back, 1) + (count or 1)
            case "B" | "E" if self._lines_back:  # Down
                self._lines_back = max(self._lines_back - (count or 1), 1)
            case "K" | "J":  # Erase from the cursor on, or with a count the whole line
                if count:
                    self._lines_back = max(self._lines_back, 1)
                self._erase()
            case "\b" if not self._lines_back:
                last = self.content[-4:].decode(errors="ignore")[-1:].strip("\n")
                del self.content[len(self.content) - len(last.encode()) :]

    def _erase(self) -> None:
        end = len(self.content)
        while self._lines_back and end >= 0:
            end = self.content.rfind(b"\n", 0, end)
            del self.content[end + 1 :]
            self._lines_back -= 1
        self._lines_back = 0
