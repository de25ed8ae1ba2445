"""Small pieces of text for people to read."""


def printable(text: str) -> str:
    """The text with everything that a terminal would act on spelled out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
