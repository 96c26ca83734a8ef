"""Turns a public header into a page: a heading, the comment and the code of each declaration."""

import html
import re
from collections.abc import Iterator

COMMENT = re.compile(r"/\*(.*?)\*/\n", re.S)
PLUMBING = re.compile(r"^#(include|if|else|elif|endif|error|define WEFT_\w+_H$).*\n", re.M)
NAME = re.compile(
    r"^WEFT_API [^(]*?(\w+)\("
    r"|^\} (\w+);"
    r"|^typedef [^{(]*?(\w+)[;(]"
    r"|^#define (?!\w+_INIT\b)(\w+)"
    r"|^static inline [^(]*?(\w+)\(",
    re.M,
)


def prose(comment: str) -> str:
    """Outside backquotes, the marks of Markdown and HTML stay text."""
    parts = re.sub(r"\n \* ?", "\n", comment).strip().split("`")
    parts[::2] = [re.sub(r"([*\[\\|])", r"\\\1", html.escape(part, False)) for part in parts[::2]]
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](../\1)", "`".join(parts))


def declarations(text: str) -> Iterator[tuple[str, str]]:
    """Each is a comment and its code. A struct keeps the macro that initialises it."""
    for block in re.split(r"\n\n+(?=\S)(?!#define \w+_INIT)|(?<=;)\n(?=/\*)", text.strip()):
        comment = COMMENT.match(block + "\n")
        yield (comment[1], block[comment.end() :]) if comment else ("", block)


def page(name: str, text: str) -> str:
    subject = COMMENT.match(text)
    assert subject, f"{name} does not open with a comment"
    parts = [f"# {name}", prose(subject[1])]
    for comment, code in declarations(PLUMBING.sub("", text[subject.end() :])):
        names = dict.fromkeys("".join(groups) for groups in NAME.findall(code))
        parts += [f"## {', '.join(names)}"] if names else []
        parts += [prose(comment), f"```c\n{code.replace('WEFT_API ', '')}\n```" if code else ""]
    return "\n\n".join(filter(None, parts))
