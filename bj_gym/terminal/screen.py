"""The games' whole interface: a picture, the latest messages, and a question."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from rich.console import Group
from rich.control import Control
from rich.text import Text

from bj_gym._inputs.errors import InputError
from bj_gym._system.console import has_unicode, new_console, printable
from bj_gym.terminal.keyboard import ENTER, Keyboard
from bj_gym.terminal.layout import Picture, draw

T = TypeVar("T")
QUIT = "q"
_MESSAGE_LINES = 3
_UNLIMITED_HEIGHT = 1000


class Screen:
    """The game's display. A terminal is redrawn in place; other output gets a plain transcript.

    Quitting, like the end of input, raises `EOFError`.
    """

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._console, self._keyboard, self._unicode = new_console(), Keyboard(), has_unicode()
        self.is_live = self._console.is_terminal and not self._console.is_dumb_terminal
        self._messages: list[Text] = []
        self._notice: list[Text] = []  # shown until the next key, whatever else is said
        self._printed: list[Text] = []

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(self._keyboard.single_keys())
            if self.is_live:
                stack.enter_context(self._console.screen())
            yield

    def say(self, message: str, style: str = "") -> None:
        text = Text(printable(message), style)
        if self.is_live:
            self._messages = [*self._messages[-_MESSAGE_LINES:], text]
        else:
            self._console.print(text, soft_wrap=True)

    def notify(self, message: str, style: str) -> None:
        if self.is_live:
            self._notice = [Text(printable(message), style)]
        else:
            self.say(message)

    def clear_messages(self) -> None:
        self._messages = []

    def pause(self, seconds: float) -> None:
        if self.is_live and seconds:
            self.show()
            time.sleep(seconds)

    def choose(
        self,
        question: str,
        options: Mapping[str, str],
        default: str | None = None,
        default_keys: Collection[str] = (ENTER,),
    ) -> str:
        """Ask for one key. `options` maps each allowed key to its label."""
        options = {**options, QUIT: "quit"}
        prompt = Text(printable(question), "bold")
        for key, word in options.items():
            before, _, after = word.partition(key) if key in word else ("", key, f" {word}")
            prompt.append(f" {before}", "not bold").append("[", "dim")
            prompt.append(key.upper() if key == default else key, "bold yellow")
            prompt.append("]", "dim").append(after, "not bold")
        while True:
            self.show(prompt)
            key, self._notice = self._keyboard.key(options), []
            key = default if key in default_keys and default else key
            if key == QUIT:
                raise EOFError
            if key in options:
                return key
            if key != ENTER:
                self.notify(f"That is not on offer here. The keys are: {' '.join(options)}", "red")

    def confirm(self, question: str) -> bool:
        """Ask for yes or no. Enter and the space bar mean yes."""
        return self.choose(question, {"y": "yes", "n": "no"}, "y", (ENTER, " ")) == "y"

    def wait(self, request: str) -> None:
        self.show(Text(printable(request), "bold"))
        key, self._notice = self._keyboard.key({QUIT: "quit"}), []
        if key == QUIT:
            raise EOFError

    def ask(self, question: str, read: Callable[[str], T], shortcuts: str = QUIT) -> T:
        """Ask for text and return `read(text)`. Asks again whenever `read` raises `InputError`."""

        def echo(typed: str) -> None:
            cursor = (" " if self.is_live else "", "reverse")
            self.show(Text.assemble((printable(question), "bold"), " ", printable(typed), cursor))

        while True:
            echo("")
            answer = self._keyboard.line(shortcuts, echo if self.is_live else lambda _: None)
            self._notice = []
            if QUIT in shortcuts and answer.lower() in (QUIT, "quit"):
                raise EOFError
            try:
                return read(answer)
            except InputError as error:
                self.notify(str(error), "red")

    def show(self, prompt: Text | None = None) -> None:
        console = self._console
        width, height = console.size
        if not self.is_live:
            lines = draw(self.picture, width, _UNLIMITED_HEIGHT, self._unicode)
            for line in lines:
                line.rstrip()
            if lines != self._printed:
                console.print(Group(Text(), *filter(None, lines)))
            self._printed = lines
            if prompt:
                console.print(prompt, soft_wrap=True)
            return
        prompt_lines = list((prompt or Text()).wrap(console, width - 1))
        message_lines = [
            line for text in self._messages + self._notice for line in text.wrap(console, width - 1)
        ]
        footer = [
            Text(" ") + line
            for line in (
                *([Text()] * _MESSAGE_LINES + message_lines)[-_MESSAGE_LINES:],
                *prompt_lines,
            )
        ]
        lines = draw(self.picture, width, height - len(footer), self._unicode)
        lines += [Text()] * (height - len(footer) - len(lines)) + footer
        for line in lines:
            line.truncate(width, overflow="crop", pad=True)
        with console:
            console.control(Control.home())
            console.print(Text("\n").join(lines), end="", no_wrap=True)
